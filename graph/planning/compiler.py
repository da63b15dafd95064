"""Drives planning: prune, check, lower, place, bind kernels, generate code."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright.backends import binding, registry
from opwright.backends.arrays import Array
from opwright.backends.context import EAGER_RESOURCES, Context, Store
from opwright.backends.devices import CPU, Backend, backend_for
from opwright.backends.failures import blame
from opwright.graph.function_graph import FunctionGraph
from opwright.graph.operation import Operation
from opwright.graph.planning import builtin_steps, codegen
from opwright.graph.planning.coverage import require_kernels
from opwright.graph.planning.lowering import lower
from opwright.graph.planning.placement import place
from opwright.graph.planning.program import Program, Step
from opwright.graph.tensor import Tensor
from opwright.graph.traversal import ancestors
from opwright.opdefs.errors import InvalidArgumentError
from opwright.opdefs.spec import OpSpec

Plan: TypeAlias = Callable[..., Sequence[Array]]


class Compiler:
    """Compiles plans that share one `Store`, and each function that they call once per device."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._functions: dict[tuple[FunctionGraph, Backend], Plan] = {}

    def compile(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], targets: Sequence[Operation], backend: Backend
    ) -> tuple[Plan, Program]:
        """A function from the arrays of `inputs` to those of `outputs`, ready to be called from outside."""
        given = set(inputs)
        operations = ancestors([*(tensor.op for tensor in outputs if tensor not in given), *targets], given)
        require_kernels(operations)
        program = lower(operations, inputs, outputs, targets)
        return _entry_point(self._finish(program, backend), backend), program

    def _function(self, body: FunctionGraph, backend: Backend) -> Plan:
        key = (body, backend)
        if key not in self._functions:
            self._functions[key] = lambda *arrays: self._functions[key](*arrays)  # What a recursive call gets.
            try:
                program = lower(body.needed_operations(), body.inputs, body.outputs, body.effects)
                self._functions[key] = self._finish(program, backend)
            except BaseException:
                del self._functions[key]
                raise
        return self._functions[key]

    def _finish(self, program: Program, backend: Backend) -> Plan:
        place(program, backend)
        for step in program.steps:
            if step.body is not None:
                step.run = builtin_steps.loop(self._finish(step.body, backend), step.attrs["variables"])
            elif step.run is None:
                self._bind(step)
        return codegen.generate(program)

    def _bind(self, step: Step) -> None:
        spec, source = step.spec, step.source
        assert spec and step.kernel and step.backend and source._graph is not None
        attrs = step.attrs
        if spec.function_attrs:
            attrs = with_compiled_functions(spec, attrs, functools.partial(self._function, backend=step.backend))
        dtypes = tuple([value.dtype for value in step.outputs])
        context = Context(source._name, dtypes, source._graph._files, self._store, source)
        try:
            step.run = binding.bind(step.kernel, spec, attrs, step.backend, context)
        except InvalidArgumentError as error:
            raise blame(error, source._describe(), source._built_at()) from None
        step.returns_sequence = not spec.has_single_output


def _entry_point(plan: Plan, backend: Backend) -> Plan:
    """Overflow and NaN are results here, as in TensorFlow, not warnings."""

    def on_device(*arrays: Array) -> Sequence[Array]:
        with backend.activate():
            return plan(*arrays)

    return np.errstate(all="ignore")(plan if backend is CPU else on_device)


def eager_plan(body: FunctionGraph, device: str) -> Plan:
    """The plan of a function that is called outside any session. The function owns the state of its raw ops."""
    plan: Plan | None = body.compiled.get((device, registry.revision))
    if plan is None:
        plan, _ = Compiler(Store(EAGER_RESOURCES)).compile(body.inputs, body.outputs, body.effects, backend_for(device))
        plan = body.compiled.setdefault((device, registry.revision), plan)
    return plan


def with_compiled_functions(
    spec: OpSpec, attrs: Mapping[str, Any], compile_function: Callable[[FunctionGraph], Plan]
) -> dict[str, Any]:
    """`attrs` as kernels take them: each function is a callable from flat arrays to a tuple of arrays."""

    def compiled(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(compiled, value))
        return compile_function(value) if isinstance(value, FunctionGraph) else None

    return {name: compiled(attrs[name]) if name in spec.function_attrs else attrs[name] for name in spec.attrs}
