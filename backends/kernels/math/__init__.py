"""Kernels of the math family. A program that needs only the plainest ones imports no others."""

from opwright.backends.kernels.math import ufuncs as ufuncs
