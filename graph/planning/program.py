"""A plan before it is code: steps in the order in which they run, over values that are assigned once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opwright.backends.arrays import Array
from opwright.backends.binding import Port
from opwright.backends.devices import Backend
from opwright.backends.registry import Kernel
from opwright.graph.operation import Operation
from opwright.graph.static import UNKNOWN, Static
from opwright.opdefs.dtypes import ScalarType
from opwright.opdefs.spec import OpSpec


@dataclass(eq=False, slots=True)
class Value:
    """An input of its program, a constant, or an output of one step."""

    dtype: ScalarType
    constant: Array | None = None
    static: Static = UNKNOWN
    is_ref: bool = False  # Then it holds a handle to the variable.
    producer: Step | None = None
    backend: Backend | None = None  # Where it will be, if placement can tell.


@dataclass(eq=False, slots=True)
class Step:
    """An op with its `spec`, or else one of the planner's own steps, which has `run` from the start."""

    op: str
    inputs: list[Value]
    outputs: list[Value]
    source: Operation  # Whom to blame for a failure, and whose state and file policy apply.
    spec: OpSpec | None = None
    attrs: Mapping[str, Any] = field(default_factory=dict)
    # The step runs only if none of these is None. Otherwise its outputs are None: that is a dead branch.
    guards: tuple[Value, ...] = ()
    is_required: bool = False  # A target or a control input: it runs even if nothing uses its outputs.
    body: Program | None = None  # Of a loop in the older form.
    # Set on the way to code.
    kernel: Kernel | None = None
    backend: Backend | None = None
    run: Callable[..., Any] | None = None
    returns_sequence: bool = False
    result_ports: list[Port] | None = None  # How to convert the results. None if they are arrays already.

    def __post_init__(self) -> None:
        for output in self.outputs:
            output.producer = self


@dataclass(eq=False)
class Program:
    inputs: list[Value]
    steps: list[Step]
    outputs: list[Value]
