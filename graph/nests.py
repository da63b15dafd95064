"""Nested tuples, lists and dicts, taken apart into their leaves and put together again."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from opwright.graph.outputs import Outputs

# None for a leaf, and otherwise (class, keys, children). Equal structures hash equally.
Structure: TypeAlias = Hashable


def flatten(nest: Any) -> tuple[list[Any], Structure]:
    """The leaves of `nest`, and its structure. A dict's leaves follow its sorted keys, as in TensorFlow."""
    leaves: list[Any] = []
    return leaves, _collect(nest, leaves)


def _collect(nest: Any, leaves: list[Any]) -> Structure:
    if isinstance(nest, tuple | list):
        cls = tuple if isinstance(nest, Outputs) else type(nest)
        return cls, None, tuple([_collect(item, leaves) for item in nest])
    if isinstance(nest, Mapping):
        keys = ordered_keys(nest)
        return dict, _Keys(keys, nest), tuple([_collect(nest[key], leaves) for key in keys])
    leaves.append(nest)
    return None


def ordered_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        return list(mapping)


class _Keys(tuple[Any, ...]):
    """Sorted keys, which remember the order that they came in without that making structures differ."""

    original: tuple[Any, ...]

    def __new__(cls, keys: Iterable[Any], original: Iterable[Any] = ()) -> "_Keys":
        self = super().__new__(cls, keys)
        self.original = tuple(original)
        return self


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    return _rebuild(structure, iter(leaves))


def _rebuild(structure: Any, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    cls, keys, children = structure
    items = [_rebuild(child, leaves) for child in children]
    if keys is not None:
        by_key = dict(zip(keys, items, strict=True))
        return {key: by_key[key] for key in keys.original}
    return cls(*items) if hasattr(cls, "_fields") else cls(items)


def map_leaves(function: Callable[[Any], Any], nest: Any) -> Any:
    leaves, structure = flatten(nest)
    return unflatten(structure, [function(leaf) for leaf in leaves])


class Label(str):
    """A leaf that shows without quotes when its nest is printed."""

    __repr__ = str.__str__
