"""The storage behind resource variables and reference variables."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from opwright.backends.arrays import Array, Namespace, place
from opwright.backends.handles import ResourceState
from opwright.opdefs.dtypes import ScalarType
from opwright.opdefs.errors import FailedPreconditionError
from opwright.opdefs.tensor_protos import Shape


class Variable(ResourceState):
    """Copy on write: an array that was assigned or read is never changed, so a read is a free snapshot."""

    kind = "Variable"

    def __init__(self, name: str, dtype: ScalarType, shape: Shape) -> None:
        self.name = name
        self.dtype = dtype
        self.shape = shape  # As declared. The value may have another.
        self.lock = threading.RLock()  # Hold it across a read and the assignment that follows from it.
        self._value: Array | None = None
        self._is_shared = True

    def __repr__(self) -> str:
        return f"<Variable {self.name!r}>"

    @property
    def is_initialized(self) -> bool:
        return self._value is not None

    def peek(self, xp: Namespace | None = None) -> Array:
        """The current value, on the device of `xp` if given. Hold the lock, and keep no view of the result."""
        if self._value is None:
            raise FailedPreconditionError(f"the variable {self.name!r} has no value; run its initializer first")
        return self._value if xp is None else place(xp, self._value)

    def read(self, xp: Namespace | None = None) -> Array:
        with self.lock:
            self._is_shared = True
            return self.peek(xp)

    def assign(self, value: Array | None) -> None:
        """Store `value`, which must be an array, without a copy. None takes the value away."""
        with self.lock:
            self._value, self._is_shared = value, True

    @contextmanager
    def updating(self, xp: Namespace) -> Iterator[Array]:
        """The value as a contiguous array to change in place. Check all inputs before the first write."""
        with self.lock:
            value = self.peek(xp)
            self._value = value.copy() if self._is_shared else value
            self._is_shared = False
            yield self._value
