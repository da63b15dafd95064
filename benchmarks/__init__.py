"""opwright beside other runtimes: see docs/performance.md."""
