"""The base of the results of ops with several outputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opwright.graph.operation import Operation


class Outputs:
    """Mixed into a tuple with one entry per output argument."""

    _op: Operation

    @property
    def op(self) -> Operation:
        """The operation that made these outputs."""
        return self._op
