"""Ops on byte strings. They never pass through NumPy's string dtypes, which drop trailing NULs."""
