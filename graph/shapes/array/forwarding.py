"""Ops that give a value as it is."""

from typing import Any

from numpy.typing import NDArray

from opwright.graph.inference import shape_rule
from opwright.graph.static import Static
from opwright.opdefs.tensor_protos import Shape


@shape_rule("Const")
def const(*, value: NDArray[Any]) -> Static:
    return Static.of(value)


@shape_rule("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
def placeholder(*default: Static, shape: Shape) -> Shape:
    return shape


@shape_rule("Identity", "RefIdentity", "StopGradient", "Snapshot")
def identity(input: Static) -> Static:
    return input
