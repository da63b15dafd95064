"""Kernels of datasets and their iterators."""
