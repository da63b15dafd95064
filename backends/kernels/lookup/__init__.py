"""Kernels of the lookup tables."""
