"""A handle carries its variable's declared shape to the ops that read it."""

from opwright.graph.inference import shape_rule
from opwright.graph.shapes.algebra import merge
from opwright.graph.static import Static
from opwright.opdefs.tensor_protos import Shape


@shape_rule("VarHandleOp")
def var_handle(*, shape: Shape) -> Static:
    return Static((), held=shape)


@shape_rule("ReadVariableOp")
def read_variable(resource: Static) -> Shape:
    return resource.held


@shape_rule("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp")
def assign_variable(resource: Static, value: Static) -> None:
    merge(resource.held, value.shape, "the shapes of the variable and the value")


@shape_rule("VarIsInitializedOp")
def var_is_initialized(resource: Static) -> Shape:
    return ()


@shape_rule("VariableShape")
def variable_shape(resource: Static) -> Shape:
    return (None if resource.held is None else len(resource.held),)
