"""Kernels of the linalg family."""
