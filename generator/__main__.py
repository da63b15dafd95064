"""`make generate`: write generated/ and the compiled registry from opdefs/."""

import argparse
import sys
from pathlib import Path

from opwright.generator import output
from opwright.generator.packages import built_in_package
from opwright.opdefs.errors import OpError


def regenerate(root: Path, *, check: bool) -> None:
    files = built_in_package(root / "opdefs", root / "generated")
    leftovers = output.leftovers(root / "generated", files)
    if not check:
        output.write(files, remove=leftovers)
    elif stale := output.outdated(files) + leftovers:
        sys.exit(f"Out of date; run `make generate`: {', '.join(str(path.relative_to(root)) for path in stale)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m opwright.generator", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if anything is out of date")
    try:
        regenerate(Path(__file__).resolve().parent.parent, check=parser.parse_args().check)
    except (OpError, OSError) as error:
        sys.exit(str(error))
