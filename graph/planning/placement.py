"""Chooses each step's kernel and device, and inserts the copies between devices."""

from __future__ import annotations

from opwright.backends import binding, registry
from opwright.backends.devices import CPU, Backend, backend_for
from opwright.graph.planning.program import Program, Step, Value
from opwright.opdefs import dtypes


def place(program: Program, default: Backend) -> None:
    """A program for the CPU takes and gives host arrays. One for another device takes and gives them anywhere."""
    placer = _Placer(default)
    for value in program.inputs:
        value.backend = placer.boundary
    for step in program.steps:
        placer.add(step)
    if default is CPU:
        program.outputs = [
            placer.on(CPU, value, value.producer) if value.producer else value for value in program.outputs
        ]
    program.steps = placer.steps


class _Placer:
    def __init__(self, default: Backend) -> None:
        self.steps: list[Step] = []
        self.boundary = CPU if default is CPU else None
        self._default = default
        self._copies: dict[tuple[Value, Backend, tuple[Value, ...]], Value] = {}

    def add(self, step: Step) -> None:
        wanted = backend_for(step.source._device) if step.source._device else self._default
        if step.op == "Chain":
            step.backend = step.outputs[0].backend = wanted
            step.inputs = [self.on(wanted, value, step) for value in step.inputs]
        elif step.spec is None:
            step.backend = self._default
            if self.boundary and step.op != "Merge":
                step.inputs = [self.on(CPU, value, step) for value in step.inputs]
            for output in step.outputs:
                output.backend = self.boundary
        else:
            step.kernel = registry.find(step.op, wanted.kind)
            assert step.kernel is not None
            step.backend = binding.backend_that_runs(step.kernel, step.spec, step.attrs, wanted)
            input_ports, step.result_ports = binding.ports(step.kernel, step.spec, step.attrs, step.backend)
            anywhere = CPU if step.backend is CPU else None
            step.inputs = [
                self.on(port.backend or anywhere, value, step)
                for value, port in zip(step.inputs, input_ports, strict=True)
            ]
            for output, port in zip(step.outputs, step.result_ports, strict=True):
                output.backend = port.backend or anywhere
        self.steps.append(step)

    def on(self, backend: Backend | None, value: Value, consumer: Step) -> Value:
        current = value.backend or (CPU if value.constant is not None else None)
        if backend is None or current is backend or value.is_ref or value.dtype in dtypes.HOST_ONLY:
            return value
        key = (value, backend, consumer.guards)
        if key not in self._copies:
            copy = self._copies[key] = Value(value.dtype, static=value.static, backend=backend)
            if value.constant is not None:
                copy.constant = backend.receive(value.constant)
            else:
                step = Step("Copy", [value], [copy], consumer.source, guards=consumer.guards, run=backend.receive)
                step.backend = backend
                self.steps.append(step)
        return self._copies[key]
