"""The ops that are exactly one ufunc, under the same name in NumPy and CuPy."""

from collections.abc import Callable

from opwright.backends.arrays import Array, Namespace
from opwright.backends.registry import kernel

LIMITS = {"Mul": "TensorFlow flushes subnormal floats to zero, in this and most other ops; here they are kept."}

# These hold for every dtype, so the ops are registered from here.
_UNARY = {
    "Abs": "absolute",
    "Acos": "arccos",
    "Acosh": "arccosh",
    "Asin": "arcsin",
    "Asinh": "arcsinh",
    "Atan": "arctan",
    "Atanh": "arctanh",
    "Ceil": "ceil",
    "Cos": "cos",
    "Cosh": "cosh",
    "Exp": "exp",
    "Expm1": "expm1",
    "Floor": "floor",
    "Inv": "reciprocal",
    "IsFinite": "isfinite",
    "IsInf": "isinf",
    "IsNan": "isnan",
    "Log": "log",
    "Log1p": "log1p",
    "LogicalNot": "logical_not",
    "Neg": "negative",
    "Reciprocal": "reciprocal",
    "Rint": "rint",
    "Sign": "sign",
    "Sin": "sin",
    "Sinh": "sinh",
    "Sqrt": "sqrt",
    "Square": "square",
    "Tan": "tan",
    "Tanh": "tanh",
}
_BINARY = {
    "Add": "add",
    "AddV2": "add",
    "Atan2": "arctan2",
    "Greater": "greater",
    "GreaterEqual": "greater_equal",
    "Less": "less",
    "LessEqual": "less_equal",
    "LogicalAnd": "logical_and",
    "LogicalOr": "logical_or",
    "Maximum": "maximum",
    "Minimum": "minimum",
    "Mul": "multiply",
    "NextAfter": "nextafter",
    "Sub": "subtract",
}
# These have kernels of their own, for the sake of integers.
_OF_FLOATS = {"Div": "divide", "Mod": "fmod", "RealDiv": "divide", "Round": "rint", "TruncateMod": "fmod"}

# On float32 and float64 inputs, each of these ops may be replaced by its ufunc.
UFUNCS = _UNARY | _BINARY | _OF_FLOATS


def _unary(name: str) -> Callable[..., Array]:
    def unary(xp: Namespace, x: Array) -> Array:
        return getattr(xp, name)(x)

    return unary


def _binary(name: str) -> Callable[..., Array]:
    def binary(xp: Namespace, x: Array, y: Array) -> Array:
        return getattr(xp, name)(x, y)

    return binary


for _op, _name in _UNARY.items():
    kernel(_op)(_unary(_name))
for _op, _name in _BINARY.items():
    kernel(_op)(_binary(_name))
