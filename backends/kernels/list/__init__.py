"""Kernels of the TensorList ops."""
