"""Kernels of the manip family."""

from opwright.backends.arrays import Array, Namespace, normalize_axis, require, require_min_rank, require_same_shape
from opwright.backends.registry import kernel


@kernel("Roll", host_inputs=("shift", "axis"), aliases=True)
def roll(xp: Namespace, input: Array, shift: Array, axis: Array) -> Array:
    require_min_rank(input, 1, "input")
    require(shift.ndim <= 1, "shift must be a scalar or a vector, got shape {}", list(shift.shape))
    require_same_shape(shift, axis, "shift and axis")
    totals = [0] * input.ndim
    for count, along in zip(shift.ravel().tolist(), axis.ravel().tolist(), strict=True):
        totals[normalize_axis(along, input.ndim)] += count
    for along, (total, size) in enumerate(zip(totals, input.shape, strict=True)):
        if size and total % size:
            input = xp.roll(input, total % size, along)
    return input
