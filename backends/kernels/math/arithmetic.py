"""Elementwise arithmetic of two broadcast operands."""

from opwright.backends.arrays import Array, Namespace, is_integer, require
from opwright.backends.registry import kernel


@kernel("Add", "AddV2")
def add(xp: Namespace, x: Array, y: Array) -> Array:
    return x + y


@kernel("Sub")
def sub(xp: Namespace, x: Array, y: Array) -> Array:
    return x - y


@kernel("Mul")
def mul(xp: Namespace, x: Array, y: Array) -> Array:
    return x * y


@kernel("FloorDiv")
def floor_div(xp: Namespace, x: Array, y: Array) -> Array:
    if is_integer(x):
        require(not x.size or y.all(), "integer division by zero")
        return xp.floor_divide(x, y)
    # TensorFlow floors the rounded quotient: 1 // 0.1 is 10 there, and 9 in NumPy.
    return xp.floor(x / y)
