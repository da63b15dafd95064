"""A reference has its variable's declared shape."""

from opwright.graph.inference import shape_rule
from opwright.graph.shapes.algebra import merge
from opwright.graph.static import Static
from opwright.opdefs.tensor_protos import Shape


@shape_rule("VariableV2")
def variable_v2(*, shape: Shape) -> Shape:
    return shape


@shape_rule("Variable")
def legacy_variable(*, shape: Shape) -> Shape:
    """This op writes an unknown shape as an empty one."""
    return shape or None


@shape_rule("Assign", "AssignAdd", "AssignSub")
def assign(ref: Static, value: Static, *, validate_shape: bool = True) -> Shape:
    if not validate_shape:
        return value.shape
    return merge(ref.shape, value.shape, "the shapes of the variable and the value")


@shape_rule("IsVariableInitialized", "CountUpTo", "ResourceCountUpTo")
def scalar_result(ref: Static) -> Shape:
    return ()
