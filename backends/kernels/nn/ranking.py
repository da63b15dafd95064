"""The largest entries along the last axis."""

import math

import numpy as np

from opwright.backends.arrays import Array, Namespace, is_integer, require, require_min_rank, require_rank, scalar
from opwright.backends.registry import kernel

LIMITS = dict.fromkeys(
    ("TopK", "TopKV2"),
    "Results are sorted even if `sorted` is false, and NaN ranks last; TensorFlow fixes no order there.",
)

_LONG_ROW = 128  # From here on, selecting before sorting pays.


def _smallest_first(xp: Namespace, keys: Array, k: int) -> Array:
    """The columns of the k smallest keys of each row. Among equals, the lower index comes first."""
    if xp is np and keys.shape[1] >= max(_LONG_ROW, 4 * k) and k:
        chosen = keys <= np.partition(keys, k - 1)[:, k - 1 : k]
        if (np.count_nonzero(chosen, 1) == k).all():  # Otherwise a tie spans the cut.
            columns = np.flatnonzero(chosen).reshape(-1, k) % keys.shape[1]
            return np.take_along_axis(columns, np.take_along_axis(keys, columns, 1).argsort(kind="stable"), 1)
    return xp.argsort(keys, kind="stable")[:, :k]


@kernel("TopK", widen=True, ignores=("sorted",))
def top_k(xp: Namespace, x: Array, *, k: int) -> tuple[Array, Array]:
    require_min_rank(x, 1, "input")
    require(0 <= k <= x.shape[-1], "k must be in [0, {}], the length of the last axis, got {}", x.shape[-1], k)
    rows = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
    columns = _smallest_first(xp, ~rows if is_integer(x) else -rows, k)
    shape = (*x.shape[:-1], k)
    return xp.take_along_axis(rows, columns, 1).reshape(shape), columns.reshape(shape)


@kernel("TopKV2", host_inputs=("k",), widen=True, ignores=("sorted",))
def top_k_v2(xp: Namespace, x: Array, k: Array) -> tuple[Array, Array]:
    return top_k(xp, x, k=scalar(k, "k"))


@kernel("InTopK")
def in_top_k(xp: Namespace, predictions: Array, targets: Array, *, k: int) -> Array:
    require_rank(predictions, 2, "predictions")
    batch, classes = predictions.shape
    require(targets.shape == (batch,), "targets must have shape [{}], got {}", batch, list(targets.shape))
    if not classes:
        return xp.zeros(batch, bool)
    is_answerable = (targets >= 0) & (targets < classes) & xp.isfinite(predictions).all(1)
    scores = xp.take_along_axis(predictions, targets[:, None] % classes, 1)
    return is_answerable & ((predictions > scores).sum(1) < k)


@kernel("InTopKV2", host_inputs=("k",))
def in_top_k_v2(xp: Namespace, predictions: Array, targets: Array, k: Array) -> Array:
    return in_top_k(xp, predictions, targets, k=scalar(k, "k"))


@kernel("NthElement", host_inputs=("n",), widen=True)
def nth_element(xp: Namespace, x: Array, n: Array, *, reverse: bool) -> Array:
    require_min_rank(x, 1, "input")
    position, length = scalar(n, "n"), x.shape[-1]
    require(0 <= position < length, "n must be in [0, {}), got {}", length, position)
    if reverse:
        position = length - 1 - position
    return xp.partition(x, position)[..., position].copy()
