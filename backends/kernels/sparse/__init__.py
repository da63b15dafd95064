"""Sparse tensors, given as indices, values and a dense shape."""
