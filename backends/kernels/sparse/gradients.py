"""The gradients of sparse sums and slices: each input value takes that of the output at its index, if there is one."""

import numpy as np

from opwright.backends.arrays import Array, require, require_rank
from opwright.backends.registry import host_kernel


def _gradient_at(indices: Array, output_indices: Array, gradient: Array) -> Array:
    require_rank(indices, 2, "the indices of an input")
    require_rank(gradient, 1, "backprop_val_grad")
    expected = [len(gradient), indices.shape[1]]
    found = list(output_indices.shape)
    require(found == expected, "the output's indices must have the shape {}, got {}", expected, found)
    distinct, places = np.unique(np.concatenate([output_indices, indices]), axis=0, return_inverse=True)
    outputs, inputs = np.split(places.ravel(), [len(gradient)])
    table = np.zeros(len(distinct), gradient.dtype)
    table[outputs] = gradient
    return table[inputs]


@host_kernel("SparseAddGrad")
def sparse_add_grad(gradient: Array, a_indices: Array, b_indices: Array, sum_indices: Array) -> tuple[Array, Array]:
    return _gradient_at(a_indices, sum_indices, gradient), _gradient_at(b_indices, sum_indices, gradient)


@host_kernel("SparseSliceGrad")
def sparse_slice_grad(gradient: Array, indices: Array, start: Array, output_indices: Array) -> Array:
    message = "input_start must have one item per column of the indices, got the shapes {} and {}"
    require(start.shape == indices.shape[1:], message, list(start.shape), list(indices.shape))
    return _gradient_at(indices - start, output_indices, gradient)
