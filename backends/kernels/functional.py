"""Calls, branches and loops. Their functions arrive compiled."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from opwright.backends.arrays import Array, Namespace, scalar, zeros
from opwright.backends.registry import kernel, routing_kernel
from opwright.opdefs.dtypes import ScalarType
from opwright.opdefs.tensor_protos import Shape

Function: TypeAlias = Callable[..., Sequence[Array]]


@routing_kernel("PartitionedCall", "StatefulPartitionedCall", ignores=("config", "config_proto", "executor_type"))
def call(args: list[Array], *, f: Function) -> Sequence[Array]:
    return f(*args)


def is_true(predicate: Array) -> bool:
    """A scalar is true unless it is zero or the empty string, and any other tensor unless it is empty."""
    return bool(predicate.size if predicate.ndim else predicate.item())


@routing_kernel("If", "StatelessIf", ignores=("output_shapes",))
def if_(cond: Array, input: list[Array], *, then_branch: Function, else_branch: Function) -> Sequence[Array]:
    return (then_branch if is_true(cond) else else_branch)(*input)


@routing_kernel("Case", "StatelessCase", ignores=("output_shapes",))
def case(branch_index: Array, input: list[Array], *, branches: tuple[Function, ...]) -> Sequence[Array]:
    index = scalar(branch_index, "branch_index")
    return branches[index if 0 <= index < len(branches) else -1](*input)


@routing_kernel("While", "StatelessWhile", ignores=("output_shapes", "parallel_iterations"))
def while_(input: Sequence[Array], *, cond: Function, body: Function) -> Sequence[Array]:
    while is_true(cond(*input)[0]):
        input = body(*input)
    return input


@kernel("ToBool", host_outputs=("output",))
def to_bool(xp: Namespace, input: Array) -> bool:
    return is_true(input)


@kernel("FakeParam")
def fake_param(xp: Namespace, *, dtype: ScalarType, shape: Shape) -> Array:
    """Stands for a value that the branch never reads."""
    return zeros(xp, tuple(size or 0 for size in shape or ()), dtype)
