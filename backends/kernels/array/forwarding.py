"""Ops that give a value as it is. Plans need no step for most of them; these kernels serve eager calls."""

from opwright.backends.arrays import Array, Namespace
from opwright.backends.registry import host_kernel, kernel, routing_kernel
from opwright.opdefs.errors import FailedPreconditionError


@kernel("Identity", "StopGradient", "PreventGradient", "Snapshot", "GuaranteeConst", aliases=True, ignores=("message",))
def identity(xp: Namespace, input: Array) -> Array:
    return input


@routing_kernel("IdentityN", "RefIdentity")
def forward(input: Array) -> Array:
    return input


@kernel("Const", aliases=True)
def const(xp: Namespace, *, value: Array) -> Array:
    return value


@host_kernel("Placeholder", ignores=("shape",))
def placeholder() -> Array:
    raise FailedPreconditionError("a placeholder has no value; make it inside `with ow.Graph():`")
