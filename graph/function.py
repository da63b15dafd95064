"""`ow.function`: a Python function that is traced once and then runs as a compiled plan."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, Generic, Self, overload

import numpy as np
from typing_extensions import ParamSpec, TypeVar

from opwright.backends import values
from opwright.backends.arrays import to_host
from opwright.backends.devices import device_of
from opwright.graph import nests, scope
from opwright.graph.apply import as_tensor
from opwright.graph.attrs import as_shape
from opwright.graph.function_graph import FunctionGraph
from opwright.graph.operation import Operation
from opwright.graph.planning.compiler import eager_plan
from opwright.graph.static import Static, compatible, format_shape
from opwright.graph.tensor import Ref, Tensor
from opwright.opdefs import dtypes

if TYPE_CHECKING:
    from opwright.graph.hints import DType, ShapeLike

P = ParamSpec("P", default=...)
R = TypeVar("R", default=Any)
Rest = ParamSpec("Rest")
Result = TypeVar("Result")


class TensorSpec:
    """The dtype and shape of an argument. None stands for any size, or as the whole shape for any rank."""

    def __init__(self, dtype: DType[np.generic], shape: ShapeLike = None) -> None:
        self.dtype = dtypes.as_dtype(dtype)
        self.shape = as_shape(shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and (self.dtype, self.shape) == (other.dtype, other.shape)

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape))

    def __repr__(self) -> str:
        return f"TensorSpec({dtypes.name_of(self.dtype)}, {format_shape(self.shape)})"


def _is_tensor(leaf: object) -> bool:
    """Whether an argument becomes an input of the trace. A variable does not: the trace captures it."""
    if isinstance(leaf, Tensor):
        return type(leaf)._read is Tensor._read or type(leaf) is Ref
    return isinstance(leaf, np.ndarray | np.generic) or values.is_device_array(leaf)


class Trace:
    """One traced body, with the nests of its arguments and results."""

    def __init__(self, function: Callable[..., Any], name: str, arguments: inspect.BoundArguments) -> None:
        """Every TensorSpec among the leaves of `arguments` becomes a parameter."""
        self.body = FunctionGraph(name)
        self.arguments = dict(arguments.arguments)
        with self.body:
            for key, nest in self.arguments.items():
                arguments.arguments[key] = nests.map_leaves(functools.partial(self._parameter, key), nest)
            leaves, self.result_structure = nests.flatten(function(*arguments.args, **arguments.kwargs))
            self.body.finish([leaf for leaf in leaves if isinstance(leaf, Tensor) or _is_tensor(leaf)])
        # An operation that is returned has run by the time the call returns, and nothing is left to give.
        self.body.effects += tuple(leaf for leaf in leaves if isinstance(leaf, Operation) and leaf._graph is self.body)
        self.result_leaves = [
            Tensor if isinstance(leaf, Tensor) or _is_tensor(leaf) else None if isinstance(leaf, Operation) else leaf
            for leaf in leaves
        ]
        self.has_graph_captures = any(tensor._op is not None for tensor in self.body.captures)

    def _parameter(self, name: str, leaf: Any) -> Any:
        return self.body.add_parameter(leaf.dtype, Static(leaf.shape), name) if isinstance(leaf, TensorSpec) else leaf

    def __call__(self, tensors: list[Tensor]) -> Any:
        body, ambient = self.body, scope.current.get()
        inputs = tensors + body.captures
        graph = ambient.graph or next((tensor._op._graph for tensor in inputs if tensor._op is not None), None)
        if graph is not None or ambient.tapes:
            with scope.changed(graph=graph), scope.name_scope(body.name):
                outputs = body.replay(inputs)
        else:
            arrays = [tensor._value for tensor in inputs]
            device = ambient.device or next((device_of(x) for x in arrays if type(x) is not np.ndarray), "cpu")
            results = eager_plan(body, device)(*(map(to_host, arrays) if ambient.device == "cpu" else arrays))
            outputs = [Tensor(output._dtype, array) for output, array in zip(body.outputs, results, strict=True)]
        if self.result_structure is None and outputs:
            return outputs[0]
        remaining = iter(outputs)
        leaves = [next(remaining) if leaf is Tensor else leaf for leaf in self.result_leaves]
        return nests.unflatten(self.result_structure, leaves)


class Function(Generic[P, R]):
    """The result of `@ow.function`. It traces once for each set of input dtypes, shapes and non-tensor values."""

    def __init__(self, function: Callable[P, R]) -> None:
        if not callable(function):
            raise TypeError(f"ow.function takes a callable, got {function!r}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._name: str = getattr(function, "__name__", type(function).__name__)
        self._signature = inspect.signature(function)
        self._traces: dict[Hashable, Trace] = {}
        self._fixed: Trace | None = None  # Set in the result of `trace`.
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<ow.Function {self._name}>"

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(
        self: Function[Concatenate[Any, Rest], Result], instance: object, owner: type | None = None
    ) -> Function[Rest, Result]: ...
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """As a method, each instance has traces of its own, which go when it does."""
        if instance is None or self._fixed is not None:
            return self
        methods = vars(instance).setdefault("_opwright_methods", {})
        bound = methods.get(self)
        if bound is None or bound._function.__self__ is not instance:  # A copy of an instance copies this dict too.
            bound = Function(self._function.__get__(instance))
            vars(instance)["_opwright_methods"] = {**methods, self: bound}
        return bound

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if self._fixed is not None:
            result: R = self._fixed(self._match_signature(self._fixed, args, kwargs))
            return result
        leaves, structure = nests.flatten((args, kwargs) if kwargs else args)
        tensors = []
        for index, leaf in enumerate(leaves):
            if type(leaf) is Tensor or _is_tensor(leaf):
                tensor = as_tensor(leaf)
                tensors.append(tensor)
                leaves[index] = (Tensor, tensor._dtype, tensor._known().shape)
            else:
                leaves[index] = (type(leaf), leaf)
        key = (structure, bool(kwargs), *leaves)
        try:
            trace = self._traces.get(key)
        except TypeError as error:
            raise TypeError(f"{self._name}: an argument that is not a tensor must be hashable ({error})") from None
        if trace is None:
            trace = self._trace_for(key, structure, bool(kwargs), leaves)
        result = trace(self._in_signature_order(args, kwargs, tensors) if kwargs else tensors)
        return result

    def _trace_for(self, key: Hashable, structure: nests.Structure, has_keywords: bool, leaves: list[Any]) -> Trace:
        specs = nests.unflatten(structure, [TensorSpec(*leaf[1:]) if leaf[0] is Tensor else leaf[1] for leaf in leaves])
        args, kwargs = specs if has_keywords else (specs, {})
        with self._lock:
            trace = self._traces.get(key) or Trace(self._function, self._name, self._signature.bind(*args, **kwargs))
            # One that closes over the tensors of some graph would be wrong in the next.
            if not trace.has_graph_captures:
                self._traces[key] = trace
        return trace

    def _in_signature_order(self, args: Any, kwargs: Any, tensors: list[Tensor]) -> list[Tensor]:
        remaining = iter(tensors)
        args, kwargs = nests.map_leaves(lambda leaf: next(remaining) if _is_tensor(leaf) else None, (args, kwargs))
        leaves, _ = nests.flatten(list(self._signature.bind(*args, **kwargs).arguments.values()))
        return [leaf for leaf in leaves if leaf is not None]

    def trace(self, *args: Any, **kwargs: Any) -> Function[P, R]:
        """This function with a fixed signature. Give a TensorSpec, or an example, for each tensor argument."""

        def to_spec(leaf: Any) -> Any:
            if not _is_tensor(leaf):
                return leaf
            tensor = as_tensor(leaf)
            return TensorSpec(tensor.dtype, tensor._known().shape)

        args, kwargs = nests.map_leaves(to_spec, (args, kwargs))
        traced = Function(self._function)
        traced._fixed = Trace(self._function, self._name, self._signature.bind(*args, **kwargs))
        return traced

    def _match_signature(self, trace: Trace, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        given = self._signature.bind_partial(*args, **kwargs).arguments
        tensors: list[Tensor] = []
        for name in {**trace.arguments, **given}:
            expected = trace.arguments.get(name, self._signature.parameters[name].default)
            try:
                _match(expected, given.get(name, expected), tensors)
            except (TypeError, ValueError) as error:
                raise type(error)(f"{self._name}: argument {name!r}: {error}") from None
        return tensors

    def _as_attr(self) -> FunctionGraph:
        if self._fixed is None:
            raise TypeError(
                f"{self._name} is not traced yet; pass {self._name}.trace(...), with a TensorSpec per input"
            )
        if self._fixed.body.captures:
            raise TypeError(
                f"{self._name} captures tensors or variables, which a raw op cannot pass to it; "
                "use ow.cond, ow.while_loop or ow.Dataset, or make them arguments"
            )
        return self._fixed.body


def _match(expected: Any, given: Any, tensors: list[Tensor]) -> None:
    """Append the tensors of `given`, which must have the structure, specs and other values of `expected`."""
    if isinstance(expected, TensorSpec):
        if isinstance(given, TensorSpec):
            raise TypeError("a value is required")
        tensor = as_tensor(given, expected.dtype)
        shape = tensor._known().shape
        if not compatible(expected.shape, shape):
            raise ValueError(f"expected the shape {format_shape(expected.shape)}, got {format_shape(shape)}")
        tensors.append(tensor)
    elif isinstance(expected, dict):
        if not isinstance(given, dict) or given.keys() != expected.keys():
            raise TypeError(f"expected a dict with the keys {list(expected)}")
        for key in nests.ordered_keys(expected):
            _match(expected[key], given[key], tensors)
    elif isinstance(expected, tuple | list):
        if not isinstance(given, tuple | list) or len(given) != len(expected):
            raise TypeError(f"expected a sequence of {len(expected)} items")
        for pair in zip(expected, given, strict=True):
            _match(*pair, tensors)
    elif given is not expected and (_is_tensor(given) or given != expected):
        raise ValueError(f"the trace fixed it as {expected!r}, got {given!r}")


def function(function: Callable[Rest, Result]) -> Function[Rest, Result]:
    """Compile a Python function of tensors. Its effects, such as assignments and prints, keep their order."""
    return Function(function)
