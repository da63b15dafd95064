"""Kernel registration and look-up.

A kernel takes its op's inputs by position (a list for a list input) and the attrs that it names as keyword-only
parameters. It returns one result per output argument, which is converted to an array of the output's dtype, so a
scalar, a list or an `Opaque` will do. It never writes to an input.
"""

import enum
import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeVar

from opwright.opdefs import registry

_Function = TypeVar("_Function", bound=Callable[..., Any])

_KERNELS_PACKAGE = "opwright.backends.kernels"


class Placement(enum.Enum):
    PORTABLE = enum.auto()  # Takes the array namespace first, and runs on any device.
    HOST = enum.auto()  # NumPy only.
    ROUTING = enum.auto()  # Passes values on wherever they are, as control flow does.


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., Any]
    placement: Placement
    host_inputs: tuple[str, ...] = ()
    host_outputs: tuple[str, ...] = ()
    aliases: bool = False
    widen: bool = False
    ignores: tuple[str, ...] = ()
    is_users: bool = False

    @functools.cached_property
    def keywords(self) -> tuple[str, ...]:
        code = self.function.__code__
        return code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]


# By op and device kind. None stands for the kernel that all devices share.
_kernels: dict[tuple[str, str | None], Kernel] = {}
revision = 0  # Rises when a user registers a kernel, which outdates whatever was bound before.


def _registrar(
    ops: Iterable[str], device: str | None, placement: Placement, **traits: Any
) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        for op in ops:
            if (op, device) in _kernels:
                raise ValueError(f"{op} already has a kernel")
            _kernels[op, device] = Kernel(function, placement, **traits)
        return function

    return register


def kernel(
    *ops: str,
    host_inputs: tuple[str, ...] = (),
    host_outputs: tuple[str, ...] = (),
    aliases: bool = False,
    widen: bool = False,
    ignores: tuple[str, ...] = (),
    device: str | None = None,
) -> Callable[[_Function], _Function]:
    """Register a kernel whose first parameter is the array namespace: NumPy, or CuPy.

    Args:
        ops: The ops that it serves.
        host_inputs: The inputs, by OpDef name, that it needs as NumPy arrays: shapes, axes, sizes. Strings and
            handles always are, and an op on string tensors runs on the host as a whole.
        host_outputs: The outputs that it makes on the host.
        aliases: Whether a result may share memory with an input or with state. If not, results are new arrays.
        widen: Whether float16 and bfloat16 inputs arrive as float32. Results are rounded back.
        ignores: The attrs that cannot change the result. A test holds that the kernel takes every other one.
        device: "cpu" or "cuda", to override the shared kernel there.
    """
    traits = {"host_inputs": host_inputs, "host_outputs": host_outputs, "aliases": aliases, "widen": widen}
    return _registrar(ops, device, Placement.PORTABLE, ignores=ignores, **traits)


def host_kernel(
    *ops: str, aliases: bool = False, widen: bool = False, ignores: tuple[str, ...] = ()
) -> Callable[[_Function], _Function]:
    """Register a kernel that runs on NumPy alone, and so takes no namespace."""
    return _registrar(ops, None, Placement.HOST, aliases=aliases, widen=widen, ignores=ignores)


def routing_kernel(*ops: str, ignores: tuple[str, ...] = ()) -> Callable[[_Function], _Function]:
    """Register a kernel that takes arrays on any device and returns arrays, which are passed on as they are."""
    return _registrar(ops, None, Placement.ROUTING, aliases=True, ignores=ignores)


def register_users(op: str, function: Callable[..., Any]) -> None:
    """A user's kernel replaces their earlier one, as when a notebook cell runs again, but never one of ours."""
    global revision
    existing = find(op)
    if existing and not existing.is_users:
        raise ValueError(f"{op} already has a built-in kernel")
    _kernels[op, None] = Kernel(function, Placement.HOST, aliases=True, is_users=True)
    revision += 1


def _import_if_present(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        return None


@functools.cache
def import_family(package_name: str, family: str) -> None:
    """Import a family's module, or all the modules of its package, for the registrations that they hold."""
    name = f"{package_name}.{family}"
    for submodule in pkgutil.iter_modules(getattr(_import_if_present(name), "__path__", [])):
        importlib.import_module(f"{name}.{submodule.name}")


def import_all_families(package_name: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(package_name).__path__):
        import_family(package_name, module.name)


def find(op: str, device: str = "cpu") -> Kernel | None:
    spec = registry.find(op)
    if spec and spec.family and (op, None) not in _kernels:
        _import_if_present(f"{_KERNELS_PACKAGE}.{spec.family}")  # A package may bring its commonest kernels itself.
        if (op, None) not in _kernels:
            import_family(_KERNELS_PACKAGE, spec.family)
        if (op, None) not in _kernels:  # A kernel may sit with a sibling from another family.
            import_all_families(_KERNELS_PACKAGE)
    return _kernels.get((op, device)) or _kernels.get((op, None))


def all_kernels(device: str = "cpu") -> dict[str, Kernel]:
    import_all_families(_KERNELS_PACKAGE)
    ops = sorted(op for op, kind in _kernels if kind is None)
    return {op: _kernels.get((op, device), _kernels[op, None]) for op in ops}
