"""Reductions, running totals and sequences."""

import functools
import math
from typing import Any

import numpy as np

from opwright import ops
from opwright.graph.operation import Operation
from opwright.graph.tensor import Tensor
from opwright.library import sizes
from opwright.library.gradients.registry import Gradients, rule
from opwright.library.gradients.shapes import (
    as_number,
    attrs_of,
    indicator,
)
from opwright.library.sizes import Sizes


def _axes(op: Operation) -> Sizes:
    return sizes.join(sizes.axis_of(op.inputs[1], op.inputs[0]))


def _with_kept_axes(op: Operation, reduced: Tensor) -> Tensor:
    """A tensor in the shape of the op's result, made to broadcast against its input."""
    if op.attrs["keep_dims"] or op.outputs[0].rank == 0:
        return reduced
    axes = _axes(op)
    if sizes.is_known(axes):
        return functools.reduce(ops.expand_dims, np.unique(axes).tolist(), reduced)
    shape = ops.tensor_scatter_update(sizes.shape_of(op.inputs[0]), axes[:, None], ops.ones_like(axes))
    return ops.reshape(reduced, shape)


@rule("Sum")
def sum_(op: Operation, g: Tensor) -> Gradients:
    return [ops.broadcast_to(_with_kept_axes(op, g), sizes.shape_of(op.inputs[0]))]


@rule("Mean")
def mean(op: Operation, g: Tensor) -> Gradients:
    x, axes = op.inputs[0], _axes(op)
    if sizes.is_known(axes):
        count = math.prod(sizes.size_of(x, axis) for axis in np.unique(axes).tolist())
    else:
        count = sizes.product(sizes.take(sizes.shape_of(x), axes))
    # A count can be too large for float16, although its reciprocal is not too small.
    if sizes.is_known(count):
        return sum_(op, g * (1 / max(count, 1)))
    return sum_(op, g * ops.cast(1 / ops.cast(count, DstT=np.float64), DstT=g.dtype))


@rule("Max", "Min")
def extreme(op: Operation, g: Tensor) -> Gradients:
    """Ties share the gradient equally."""
    x, axes = op.inputs
    chosen = indicator(ops.equal(x, _with_kept_axes(op, op.outputs[0])), g)
    return [chosen * (_with_kept_axes(op, g) / ops.sum(chosen, axes, keep_dims=True))]


@rule("Prod")
def prod(op: Operation, g: Tensor) -> Gradients:
    """The product of the others is that of those before and those after, which needs no division by a zero."""
    x, axes = op.inputs[0], _axes(op)
    every, shape = sizes.arange(0, sizes.rank_of(x)), sizes.shape_of(x)
    others = np.setdiff1d(every, axes) if sizes.is_known(every, axes) else ops.list_diff(every, axes).out
    order = sizes.join(axes, others)
    flat_shape = sizes.join(*(sizes.product(sizes.take(shape, group)) for group in (axes, others)))
    flat = ops.reshape(ops.transpose(x, order), flat_shape)
    rest = ops.cumprod(flat, 0, exclusive=True) * ops.cumprod(flat, 0, exclusive=True, reverse=True)
    return [_with_kept_axes(op, g) * ops.transpose(ops.reshape(rest, sizes.take(shape, order)), sizes.inverse(order))]


@rule("EuclideanNorm")
def euclidean_norm(op: Operation, g: Tensor) -> Gradients:
    return [op.inputs[0] * _with_kept_axes(op, g / op.outputs[0])]


def _backwards(op: Operation) -> dict[str, Any]:
    return {"axis": op.inputs[1], "exclusive": op.attrs["exclusive"], "reverse": not op.attrs["reverse"]}


@rule("Cumsum")
def cumsum(op: Operation, g: Tensor) -> Gradients:
    return [ops.cumsum(g, **_backwards(op))]


@rule("Cumprod")
def cumprod(op: Operation, g: Tensor) -> Gradients:
    """Dividing by x fails at its first zero, for which the products are taken again with a one in its place."""
    x, axis = op.inputs
    is_zero = ops.equal(x, 0)
    zeros_so_far = ops.cumsum(ops.cast(is_zero, DstT=np.int32), axis, reverse=op.attrs["reverse"])
    is_first_zero = is_zero & ops.equal(zeros_so_far, 1)
    without_it = ops.cumprod(ops.select_v2(is_first_zero, 1, x), axis, **attrs_of(op))
    at_zero, elsewhere = (ops.cumsum(y * g, **_backwards(op)) for y in (without_it, op.outputs[0]))
    return [ops.select_v2(is_first_zero, at_zero, ops.div_no_nan(elsewhere, x))]


@rule("CumulativeLogsumexp")
def cumulative_logsumexp(op: Operation, g: Tensor) -> Gradients:
    """The sum of g * exp(x - y) is taken in logarithms, for each sign of g apart, so that it cannot overflow."""
    x, y = op.inputs[0], op.outputs[0]

    def of_positive(part: Any) -> Any:
        is_used = part > 0
        logarithms = ops.select_v2(is_used, ops.log(ops.select_v2(is_used, part, 1)) - y, -np.inf)
        return ops.exp(ops.cumulative_logsumexp(logarithms, **_backwards(op)) + x)

    return [of_positive(g) - of_positive(-g)]


def _positions(g: Tensor, y: Tensor) -> Any:
    return ops.cast(sizes.arange(0, sizes.size_of(y, 0)), DstT=g.dtype)


@rule("Range")
def range_(op: Operation, g: Tensor) -> Gradients:
    return lambda: ops.sum(g, 0), None, lambda: ops.sum(g * _positions(g, op.outputs[0]), 0)


@rule("LinSpace")
def lin_space(op: Operation, g: Tensor) -> Gradients:
    steps = sizes.maximum(sizes.value_of(op.inputs[2]) - 1, 1)
    fractions = _positions(g, op.outputs[0]) / as_number(steps, g)
    return lambda: ops.sum(g * (1 - fractions), 0), lambda: ops.sum(g * fractions, 0)
