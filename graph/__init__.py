"""Tensors, operations, graphs and functions, and the two ways to run them: at once, or as a plan."""
