"""Runs one op at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright.backends import binding, registry
from opwright.backends.arrays import Array
from opwright.backends.context import EAGER_RESOURCES, Context, Store
from opwright.backends.devices import CPU, backend_for, device_of
from opwright.backends.failures import blame
from opwright.backends.files import UNRESTRICTED
from opwright.graph.calls import Call
from opwright.graph.tensor import Tensor
from opwright.opdefs.errors import UnimplementedError


def run(call: Call, tensors: Sequence[Tensor], device: str | None) -> tuple[Tensor, ...]:
    arrays = [tensor._value for tensor in tensors]
    if device is None:
        device = "cpu"
        for array in arrays:
            if type(array) is not np.ndarray:
                device = device_of(array)
                break
    elif device == "cpu":
        arrays = [CPU.receive(array) for array in arrays]
    try:
        runner = call.eager_runners.get(device) or _prepare(call, device)
        outputs: tuple[Tensor, ...] = runner(arrays)
    except Exception as error:
        failure = blame(error, call.spec.name)
        raise failure from failure.__cause__
    return outputs


def _prepare(call: Call, device: str) -> Callable[[list[Array]], Any]:
    spec, attrs, wanted = call.spec, dict(call.attrs), backend_for(device)
    kernel = registry.find(spec.name, wanted.kind)
    if kernel is None:
        if spec.family == "control_flow":
            raise UnimplementedError("the op has a meaning only inside `with ow.Graph():`")
        raise UnimplementedError("the op has no kernel; a function decorated with @ow.kernel makes it run")
    backend = binding.backend_that_runs(kernel, spec, attrs, wanted)
    if spec.function_attrs:
        from opwright.graph.planning.compiler import eager_plan, with_compiled_functions

        attrs = with_compiled_functions(
            spec, attrs, lambda body: eager_plan(body, backend.name, shapes_are_checked=False)
        )
    context = Context(spec.name, call.output_dtypes, UNRESTRICTED, Store(EAGER_RESOURCES), None)
    function = binding.bind(kernel, spec, attrs, backend, context)
    input_ports, output_ports = binding.ports(kernel, spec, attrs, backend)
    outputs = list(zip(call.output_classes, call.output_dtypes, output_ports, strict=True))
    quiet = np.errstate(all="ignore")

    def run_anywhere(arrays: list[Array]) -> tuple[Tensor, ...]:
        with wanted.activate():
            placed = [
                port.backend.receive(x) if port.backend else x for x, port in zip(arrays, input_ports, strict=True)
            ]
            results = function(*placed)
            if not outputs:
                return ()
            return tuple(
                cls(dtype, port.backend.xp.asarray(result, port.storage) if port.backend else result)
                for result, (cls, dtype, port) in zip(
                    [results] if spec.has_single_output else results, outputs, strict=True
                )
            )

    runner = run_anywhere
    if wanted is CPU and spec.has_single_output and output_ports[0].backend:
        (cls, dtype, (_, storage)), asarray = outputs[0], np.asarray

        def runner(arrays: list[Array]) -> tuple[Tensor, ...]:
            return (cls(dtype, asarray(function(*arrays), storage)),)

    runner = quiet(runner)
    if not kernel.is_users:  # A user may replace theirs.
        call.eager_runners[device] = runner
    return runner
