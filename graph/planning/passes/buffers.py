"""On the host: calls NumPy directly where a kernel would add nothing, and lets results overwrite dead inputs."""

from __future__ import annotations

import operator
from collections.abc import Iterable

import numpy as np

from opwright.backends import shortcuts
from opwright.backends.devices import CPU
from opwright.backends.elementwise import ELEMENTWISE_OPS
from opwright.graph.planning.program import Program, Step, Value
from opwright.graph.shapes.algebra import product

_FLOATS = (np.float32, np.float64)
_SMALL_MATRIX = 1 << 16
# The result of each is a new, writable array, and each keeps no view of its inputs.
_FRESH = (ELEMENTWISE_OPS - {"Cast"}) | {
    *("Chain", "MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", "Conv2D", "DepthwiseConv2dNative"),
    *("BiasAdd", "ReluGrad", "Softmax"),
}
_RESHAPES = ("Reshape", "ExpandDims", "Squeeze")


def take_shortcuts(program: Program) -> None:
    for step in program.steps:
        if step.backend is not CPU or step.spec is None or not step.is_pure or len(step.outputs) != 1:
            continue
        shapes = [value.static.shape for value in step.inputs]
        result = step.outputs[0]
        if step.op in shortcuts.ON_FLOATS and result.dtype in _FLOATS:
            step.run = shortcuts.ON_FLOATS[step.op]
            if any(shapes):  # Only operands of rank 0 give a NumPy scalar, which is no array.
                step.result_ports = None
        elif step.op == "MatMul" and result.dtype in _FLOATS and _is_small_plain_product(step):
            step.run, step.result_ports = np.ndarray.dot, None
        elif step.op in _RESHAPES and (shape := _proven_shape(step)) is not None:
            step.run, step.inputs, step.result_ports = operator.methodcaller("reshape", shape), step.inputs[:1], None


def _is_small_plain_product(step: Step) -> bool:
    a, b = (value.static.shape for value in step.inputs)
    if step.attrs["transpose_a"] or step.attrs["transpose_b"] or a is None or b is None or (len(a), len(b)) != (2, 2):
        return False
    return a[1] == b[0] and 0 < (product(b) or 0) <= _SMALL_MATRIX


def _proven_shape(step: Step) -> tuple[int, ...] | None:
    """What to pass to `reshape`, if the step cannot mean anything else."""
    before, after = step.inputs[0].static.shape, step.outputs[0].static.shape
    if before is None or after is None or 0 in after or any(value.constant is None for value in step.inputs[1:]):
        return None
    if after.count(None) > 1 or (step.op == "Squeeze" and None in before):
        return None
    return tuple(-1 if size is None else size for size in after)


def reuse_buffers(program: Program, owned_inputs: Iterable[Value] = ()) -> None:
    """Mark the inputs that a step may overwrite: new arrays that it reads last, and of which no view was made."""
    shortcuts.keep_freed_memory()
    consumers = program.consumers()
    owned = set(owned_inputs)

    def dies_at(value: Value, step: Step) -> bool:
        uses = consumers[value]
        return value in owned and uses[-1] is step and all(use is step or _makes_no_view(use) for use in uses)

    for step in program.steps:
        if step.backend is not CPU or len(step.outputs) != 1:
            continue
        result = step.outputs[0]
        if step.op == "Chain" or (step.op in shortcuts.ON_FLOATS and result.dtype in _FLOATS):
            candidates = [value for value in step.inputs if dies_at(value, step) and value.dtype is result.dtype]
            step.reusable = next((value for value in candidates if _may_be_large_enough(value, result)), None)
        if _is_fresh(step) or (step.op in _RESHAPES and dies_at(step.inputs[0], step)):
            owned.add(result)


def _is_fresh(step: Step) -> bool:
    return step.op in _FRESH and not (step.kernel and step.kernel.aliases)


def _makes_no_view(step: Step | None) -> bool:
    if step is None:
        return False
    return _is_fresh(step) or (step.is_pure and step.kernel is not None and not step.kernel.aliases)


def _may_be_large_enough(value: Value, result: Value) -> bool:
    size = product(value.static.shape)
    if size is not None and size <= shortcuts.WORTH_REUSING:
        return False
    return value.static.shape is None or result.static.shape is None or value.static.shape == result.static.shape
