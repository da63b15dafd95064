"""Kernels of the data_flow family."""
