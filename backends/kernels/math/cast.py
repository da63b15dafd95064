"""Conversion between dtypes."""

from typing import Any

import numpy as np

from opwright.backends.arrays import Array, Namespace
from opwright.backends.registry import kernel
from opwright.opdefs import dtypes
from opwright.opdefs.dtypes import ScalarType
from opwright.opdefs.errors import UnimplementedError

LIMITS = {
    "Cast": "NaN, and a float outside the range of the integer dtype, give an unspecified value, as in TensorFlow."
}

_MANTISSA_BITS = {"float64": 52, "complex128": 52, "float32": 23, "complex64": 23, "float16": 10, "bfloat16": 7}


def _truncated(xp: Namespace, x: Array, target: np.dtype[Any]) -> Array:
    """`x` without the bits that `target` has no room for."""
    dropped = _MANTISSA_BITS.get(x.dtype.name, 0) - _MANTISSA_BITS.get(target.name, 64)
    if dropped <= 0:
        return x
    parts = x.ravel().view(x.real.dtype)
    cut = (parts.view(f"i{parts.itemsize}") & (-1 << dropped)).view(parts.dtype)
    return xp.where(xp.isnan(parts), parts, cut).view(x.dtype).reshape(x.shape)


@kernel("Cast")
def cast(xp: Namespace, x: Array, *, DstT: ScalarType, Truncate: bool) -> Array:
    source, target = x.dtype, dtypes.storage_of(DstT)
    if source.hasobject or target.hasobject:
        if source != target:
            raise UnimplementedError("strings and handles cannot be cast; AsString and StringToNumber convert text")
        return x.copy()
    if source.kind == "c" and target.kind != "c":
        x = x.real
    if Truncate:
        x = _truncated(xp, x, target)
    if target.itemsize < 4 and target.kind != "b" and source.kind not in "iub":
        # TensorFlow reaches the narrow dtypes by way of the 32-bit ones, so it wraps, or rounds twice.
        x = x.astype(np.int32 if target.kind in "iu" else np.float32, copy=False)
    elif target.kind == "u" and source.kind not in "iub" and xp is not np:
        # A device would turn negative values into 0, where a CPU wraps them.
        return xp.where(x < 0, x.astype(np.int64).astype(target), x.astype(target))
    return x.astype(target)
