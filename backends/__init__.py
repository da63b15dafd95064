"""Kernels, and the devices that run them. This layer sees arrays, never a Tensor or a Graph."""
