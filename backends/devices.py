"""Device names, and the backend behind each."""

import functools
import importlib
import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from opwright.backends.arrays import Array, Namespace, to_host
from opwright.opdefs.errors import UnavailableError


class Backend:
    """NumPy on the host. Another backend supplies its own namespace and its own way in."""

    kind = "cpu"
    name = "cpu"
    xp: Namespace = np

    def receive(self, array: Array) -> Array:
        """`array` on this device, copied only if it is elsewhere."""
        return to_host(array)

    def activate(self) -> AbstractContextManager[Any]:
        """Makes the namespace allocate on this device."""
        return nullcontext()


CPU = Backend()


def canonical_name(device: str) -> str:
    if not isinstance(device, str):
        raise TypeError(f"a device is a name such as 'cpu' or 'cuda:0', got {device!r}")
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", device):
        raise ValueError(f"a device is 'cpu', 'cuda' or 'cuda:N', got {device!r}")
    return "cuda:0" if device == "cuda" else device


@functools.cache
def backend_for(device: str) -> Backend:
    name = canonical_name(device)
    if name == "cpu":
        return CPU
    if name != device:
        return backend_for(name)
    from opwright.backends.cuda.backend import CudaBackend

    return CudaBackend(int(name.removeprefix("cuda:")))


def import_cupy() -> Any:
    try:
        return importlib.import_module("cupy")
    except ImportError as error:
        raise UnavailableError(
            f"CUDA needs CuPy, which opwright's `cuda12` or `cuda13` extra installs ({error})"
        ) from error


def device_of(array: Array) -> str:
    return "cpu" if isinstance(array, np.ndarray) else f"cuda:{array.device.id}"


def devices() -> list[str]:
    """The names of the devices that can run ops here."""
    from opwright.backends.cuda.backend import device_count

    try:
        return ["cpu", *(f"cuda:{index}" for index in range(device_count()))]
    except UnavailableError:
        return ["cpu"]
