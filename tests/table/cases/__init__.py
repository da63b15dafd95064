"""One module of rows per group of ops, each with a list `CASES`."""
