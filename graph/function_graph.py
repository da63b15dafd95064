"""The body of a function: a graph with inputs, outputs, and effects in program order."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Self

from opwright.graph import scope
from opwright.graph.apply import apply, as_tensor, reapply
from opwright.graph.graph import Graph, known_of_input
from opwright.graph.operation import Operation
from opwright.graph.static import Static
from opwright.graph.tensor import Tensor
from opwright.graph.traversal import ancestors
from opwright.opdefs import dtypes
from opwright.opdefs.dtypes import ScalarType


class FunctionGraph(Graph):
    """Trace one with `with body:`, `add_parameter` and `finish`.

    What it uses from outside is captured: `inputs` lists its parameters and then one placeholder for each tensor of
    `captures`, which a caller must pass. Eager numbers are embedded as constants instead.
    """

    def __init__(self, name: str, parent: Graph | None = None) -> None:
        """With a `parent`, as for a branch or a loop body, captures pass through that graph and belong to it."""
        super().__init__()
        self.name = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_") or "function"
        self.parameters: list[Tensor] = []
        self.captures: list[Tensor] = []
        self.outputs: tuple[Tensor, ...] = ()
        self.effects: tuple[
            Operation, ...
        ] = ()  # These run, with all before them, whether or not an output needs them.
        self.compiled: dict[tuple[str, int], Any] = {}  # For calls outside a session, by device and kernel revision.
        self._capture_inputs: list[Tensor] = []
        self._needed: list[Operation] | None = None
        self._parent = parent
        self._captures_graphs = True

    def __repr__(self) -> str:
        return f"<function {self.name}>"

    @property
    def inputs(self) -> list[Tensor]:
        return self.parameters + self._capture_inputs

    @property
    def is_stateful(self) -> bool:
        return bool(self.effects)

    def add_parameter(self, dtype: ScalarType, known: Static, name: str = "arg") -> Tensor:
        parameter = self._source("Placeholder", name if scope.is_valid_name(name) else "arg", dtype, known)
        self.parameters.append(parameter)
        return parameter

    def finish(self, outputs: Sequence[Any]) -> Self:
        self.outputs = tuple(self._localize(as_tensor(output)) for output in outputs)
        self._captures_graphs = False
        self._parent = None
        return self

    def replay(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Apply the body's ops to `inputs`, captures included, in the current scope: a call that tapes can see into."""
        mapped: dict[Tensor, Tensor] = {**self._capture_sources, **dict(zip(self.inputs, inputs, strict=True))}
        replayed: dict[Operation, list[Operation]] = {}
        ambient = scope.current.get()
        graph = ambient.graph
        for operation in self.needed_operations():
            if operation._outputs and operation._outputs[0] in mapped:
                continue
            after = [new for old in operation._control_inputs for new in replayed.get(old, ())]
            if operation._type == "Const" and not after:
                constant = as_tensor(operation._attrs["value"], operation._attrs["dtype"])
                mapped[operation._outputs[0]] = graph._embed(constant, ambient.prefix + "Const") if graph else constant
                continue
            results = reapply(operation, [mapped[tensor] for tensor in operation._inputs], after)
            mapped.update(zip(operation._outputs, results, strict=True))
            if graph is not None:
                replayed[operation] = graph._operations[-1:]
        outputs = [mapped[tensor] for tensor in self.outputs]
        if graph is None or graph._captures_graphs or not self.effects:
            return outputs
        # A plain graph runs only what is fetched, so the results must wait for the effects.
        effects = [new for old in self.effects for new in replayed.get(old, ())]
        return [apply("Identity", (output,), {}, after=effects) for output in outputs]

    def needed_operations(self) -> list[Operation]:
        if self._needed is None:
            self._needed = ancestors([*(tensor.op for tensor in self.outputs), *self.effects], set(self.inputs))
        return self._needed

    def _as_attr(self) -> FunctionGraph:
        return self

    def _add(self, operation: Operation) -> None:
        if not self._captures_graphs and self._library is None:
            raise ValueError(
                f"{operation._type}: an input was made inside {self!r} and has leaked out of it; return it"
            )
        if self._captures_graphs and operation._spec is not None and operation._spec.is_stateful:
            operation._control_inputs = tuple(dict.fromkeys((*operation._control_inputs, *self.effects)))
            self.effects = (operation,)
        super()._add(operation)

    def _local_controls(self, after: tuple[Operation, ...]) -> tuple[Operation, ...]:
        local = []
        for operation in super()._local_controls(after):
            if operation._graph is self:
                local.append(operation)
            elif operation._outputs:
                local.append(self._localize(operation._outputs[0]).op)
            elif not (operation._graph and operation._graph._captures_graphs):
                raise ValueError(f"{operation!r} is outside {self!r}, so the call must come after it instead")
        return tuple(local)

    def _capture(self, tensor: Tensor) -> Tensor:
        if tensor._op is None and tensor._dtype not in dtypes.HANDLES:
            # A float passes through the parent, so that a gradient can find its way back to it.
            if self._parent is None or dtypes.kind_of(tensor._dtype) != "f":
                return self._embed(tensor, "Const")
        elif tensor._op is not None:
            home = tensor._op._graph
            if isinstance(home, FunctionGraph) and not home._captures_graphs:
                raise ValueError(f"the tensor {tensor.name!r} was made inside {home!r} and has leaked out; return it")
        outer = tensor if self._parent is None else self._parent._localize(tensor)
        if outer is not tensor:
            return self._localize(outer)
        inner = self._source("Placeholder", "captured", outer._dtype, known_of_input(outer))
        self.captures.append(outer)
        self._capture_inputs.append(inner)
        return inner

    def _embed(self, tensor: Tensor, name: str) -> Tensor:
        if tensor._dtype in dtypes.HANDLES:
            return self._localize(Tensor(tensor._dtype, tensor._value))
        return super()._embed(tensor, name)
