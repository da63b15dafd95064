"""The gradient of a branch is a branch over the gradients of its functions. A call has just one."""

from __future__ import annotations

from collections.abc import Sequence

from opwright import ops
from opwright.graph.function_graph import BRANCHES, CALLS, FunctionGraph, functions_of
from opwright.graph.operation import Operation
from opwright.graph.tensor import Tensor
from opwright.library.functional_ops import add_branches, branch_attrs
from opwright.library.gradients.engine import backpropagate
from opwright.library.gradients.registry import Gradients, rule
from opwright.library.gradients.rules.functional.passes import (
    Backward,
    Extension,
    copy_of,
    empty_list,
    of_eager_call,
    shape_only,
)
from opwright.library.gradients.sums import zeros_for
from opwright.opdefs import dtypes


@rule(*CALLS, *BRANCHES, allows_complex=True)
def call_or_branch(op: Operation, *gradients: Tensor | None, wanted: Sequence[bool]) -> Gradients:
    if op._graph is None:
        return of_eager_call(op, gradients, wanted)
    skipped = int(op._type in BRANCHES)  # The first input chooses the branch.
    inputs, wanted = op._inputs[skipped:], wanted[skipped:]
    places = [place for place, is_wanted in enumerate(wanted) if is_wanted]
    extension = Extension(op)
    kept: list[Tensor] = []

    def keep(tensor: Tensor) -> Tensor:
        kept.append(tensor)
        return extension.add_output(tensor._dtype, shape_only(tensor))

    forwards = [copy_of(function, inputs) for function in functions_of(op)]
    backwards, results = [], []
    for forward in forwards:
        outside = dict(zip((*forward.outputs, *forward.inputs), (*op._outputs, *inputs), strict=True))
        backwards.append(Backward(forward, outside, keep))
        with backwards[-1].differentiating():
            sources = [forward.inputs[place] for place in places]
            sums = backpropagate(forward.operations, zip(forward.outputs, gradients, strict=True), sources)
            found = zip(places, sums, sources, strict=True)
            results.append({place: part.total(source) for place, part, source in found if part is not None})

    kind = "If" if "If" in op._type else "Case"
    if kept:
        for forward in forwards:
            with forward.tracing():
                forward.outputs += tuple(_kept_or_filler(tensor, forward) for tensor in kept)
        if skipped:
            extension.commit(op._type, branch_attrs(kind, forwards))
        else:
            types = {"Tin": _dtypes(inputs), "Tout": _dtypes(forwards[0].outputs)}
            extension.commit(op._type if op._type in CALLS else "StatefulPartitionedCall", {"f": forwards[0], **types})

    reached = {place: gradient._dtype for result in results for place, gradient in result.items()}
    if not reached:
        return ()
    for backward, result in zip(backwards, results, strict=True):
        with backward.tracing():
            result.update({at: zeros_for(inputs[at], dtype) for at, dtype in reached.items() if at not in result})
        backward.seal([result[place] for place in reached])
    outputs: Sequence[Tensor]
    if skipped:
        outputs = add_branches(kind, op._inputs[0], backwards)._outputs
    else:
        outputs = backwards[0].replay(backwards[0].captures)
    by_place = dict(zip(reached, outputs, strict=True))
    return [by_place.get(place) for place in range(-skipped, len(inputs))]


def _kept_or_filler(tensor: Tensor, branch: FunctionGraph) -> Tensor:
    """All branches give the same outputs, but only the one that made a value reads it again."""
    if tensor.op._graph is branch:
        return tensor
    if tensor._dtype is dtypes.Variant:
        return empty_list(dtypes.from_name("float32"))
    return ops.fake_param(dtype=tensor._dtype, shape=tensor._known().shape)


def _dtypes(tensors: Sequence[Tensor]) -> tuple[dtypes.ScalarType, ...]:
    return tuple(tensor._dtype for tensor in tensors)
