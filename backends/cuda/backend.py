"""A CUDA device."""

from contextlib import AbstractContextManager
from typing import Any

from opwright.backends.arrays import Array
from opwright.backends.devices import Backend
from opwright.opdefs.errors import UnavailableError
from opwright.opdefs.extras import import_extra


def _cupy() -> Any:
    return import_extra("cupy", "cuda12` or `cuda13")


def device_count() -> int:
    cupy = _cupy()
    try:
        return int(cupy.cuda.runtime.getDeviceCount())
    except RuntimeError as error:
        raise UnavailableError(f"CUDA needs an NVIDIA driver and a GPU, and CuPy found none ({error})") from error


class CudaBackend(Backend):
    kind = "cuda"

    def __init__(self, index: int) -> None:
        count = device_count()
        if index >= count:
            raise UnavailableError(f"there is no device cuda:{index}; this machine has {count} CUDA device(s)")
        self.name = f"cuda:{index}"
        self.xp = _cupy()
        self._index = index

    def receive(self, array: Array) -> Array:
        with self.activate():
            return self.xp.asarray(array)

    def activate(self) -> AbstractContextManager[Any]:
        device: AbstractContextManager[Any] = self.xp.cuda.Device(self._index)
        return device
