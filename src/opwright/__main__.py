"""`python -m opwright`."""

import sys

from opwright.cli import main

if __name__ == "__main__":
    sys.exit(main())
