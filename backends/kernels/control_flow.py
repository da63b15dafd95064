"""The older control flow is the planner's work, and has no meaning outside a graph. Only this is left."""

from opwright.backends.registry import host_kernel


@host_kernel("NoOp")
def no_op() -> None:
    pass
