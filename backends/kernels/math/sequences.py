"""Evenly spaced values, and sorting values into bins."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from opwright.backends.arrays import Array, Namespace, is_integer, require, scalar
from opwright.backends.registry import kernel


@kernel("Range", host_inputs=("start", "limit", "delta"))
def arange(xp: Namespace, start: Array, limit: Array, delta: Array) -> Array:
    for name, bound in (("start", start), ("limit", limit), ("delta", delta)):
        require(bound.shape in ((), (1,)), "{} must be a scalar, got shape {}", name, list(bound.shape))
    first, last, step = start.item(), limit.item(), delta.item()
    require(step != 0, "delta must not be 0")
    require(first <= last if step > 0 else first >= last, "a delta of {} never leads from {} to {}", step, first, last)
    if is_integer(start):
        count = -((first - last) // step)
        return xp.arange(count, dtype=start.dtype) * step + first
    steps = abs(((limit - start) / delta).item())  # Rounded as the dtype rounds.
    require(steps < 2**63, "the range from {} to {} by {} has too many elements", first, last, step)
    values = xp.arange(math.ceil(steps)).astype(start.dtype)
    values *= start.dtype.type(step)
    values += start.dtype.type(first)
    return values


@kernel("LinSpace", host_inputs=("start", "stop", "num"), widen=True)
def lin_space(xp: Namespace, start: Array, stop: Array, num: Array) -> Array:
    first, last, count = scalar(start, "start"), scalar(stop, "stop"), scalar(num, "num")
    require(count > 0, "num must be positive, got {}", count)
    values = xp.arange(count, dtype=start.dtype) * ((stop - start) / max(count - 1, 1)) + first
    values[-1] = last
    values[0] = first
    return values


@kernel("Bucketize")
def bucketize(xp: Namespace, input: Array, *, boundaries: Sequence[float]) -> Array:
    require(not any(a > b for a, b in itertools.pairwise(boundaries)), "boundaries must be sorted, got {}", boundaries)
    # The boundaries are float32, and so integers are compared as float32.
    compared = input.astype(np.float32) if is_integer(input) else input
    edges = xp.asarray(np.array(boundaries, np.float32), compared.dtype)
    return xp.searchsorted(edges, compared, side="right")


@kernel("HistogramFixedWidth", host_inputs=("value_range", "nbins"))
def histogram_fixed_width(xp: Namespace, values: Array, value_range: Array, nbins: Array) -> Array:
    require(value_range.shape == (2,), "value_range must have shape [2], got {}", list(value_range.shape))
    count, (low, high) = scalar(nbins, "nbins"), value_range
    require(low < high, "value_range must rise, got {}", value_range.tolist())
    require(count > 0, "nbins must be positive, got {}", count)
    if not values.size:
        return xp.zeros(count, np.int64)
    require(is_integer(values) or not xp.isnan(values).any(), "values must not hold NaN")
    width = (float(high) - float(low)) / count
    offsets = xp.maximum(values.ravel(), low).astype(np.float64) - float(low)
    return xp.bincount(xp.fmin(offsets / width, count - 1).astype(np.int64), minlength=count)
