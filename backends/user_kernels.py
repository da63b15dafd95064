"""`ow.kernel`: users' kernels, held to the rules that ours follow by construction."""

import inspect
import keyword
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from opwright.backends import registry, values
from opwright.backends.arrays import Array
from opwright.opdefs.dtypes import ScalarType
from opwright.opdefs.errors import InvalidArgumentError
from opwright.opdefs.spec import OpSpec

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(op: str) -> Callable[[_Function], _Function]:
    """Make `op` run by calling the decorated function.

    It gets read-only NumPy inputs by position (a list for a list input) and the attrs that it names as keyword-only
    parameters (`lambda_` for an attr `lambda`), and returns one result per output argument.
    """
    if not isinstance(op, str):
        raise TypeError('ow.kernel takes the name of an op, as in @ow.kernel("MyOp")')

    def register(function: _Function) -> _Function:
        registry.register_users(op, function)
        return function

    return register


def read_only(value: Array | list[Array]) -> Any:
    if isinstance(value, list):
        return [read_only(array) for array in value]
    view = value.view()
    view.flags.writeable = False
    return view


def checked_result(result: object, dtype: ScalarType, label: str) -> Array:
    """A copy, since the user's code may keep the array and change it."""
    try:
        return values.convert(result, dtype, copy=True)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{label}: {error}") from None


def _requested_attrs(function: Callable[..., Any], spec: OpSpec, attrs: Mapping[str, Any]) -> dict[str, Any]:
    available = {f"{name}_" if keyword.iskeyword(name) else name: attrs[name] for name in spec.attrs}
    requested = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            return available
        if parameter.kind is parameter.KEYWORD_ONLY:
            if name in available:
                requested[name] = available[name]
            elif parameter.default is parameter.empty:
                raise InvalidArgumentError(f"the kernel asks for {name!r}, but the attrs are {list(available)}")
    return requested


def guard_users_kernel(function: Callable[..., Any], spec: OpSpec, attrs: Mapping[str, Any]) -> Callable[..., Any]:
    keywords = _requested_attrs(function, spec, attrs)
    outputs = [(arg, arg.dtypes(attrs), f"the kernel's result for {arg.name}") for arg in spec.outputs]

    def call(*inputs: Any) -> Any:
        results = function(*map(read_only, inputs), **keywords)
        if not outputs:
            return ()
        if len(outputs) == 1:
            results = [results]
        elif not isinstance(results, tuple | list) or len(results) != len(outputs):
            raise InvalidArgumentError(f"the kernel must return a tuple of {[arg.name for arg in spec.outputs]}")
        checked = []
        for (arg, dtypes, label), result in zip(outputs, results, strict=True):
            items = result if arg.is_list else [result]
            if not isinstance(items, tuple | list) or len(items) != len(dtypes):
                raise InvalidArgumentError(f"{label} must be a list of {len(dtypes)} arrays")
            arrays = [checked_result(item, dtype, label) for item, dtype in zip(items, dtypes, strict=True)]
            checked.append(arrays if arg.is_list else arrays[0])
        return checked if len(outputs) > 1 else checked[0]

    return call
