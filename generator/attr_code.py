"""An attr as a parameter: its annotation and its default."""

import math

import numpy as np

from opwright.generator import static_dtypes
from opwright.generator.escaping import string_literal
from opwright.opdefs.spec import AttrSpec

_ANNOTATIONS = {
    "string": "str | bytes",
    "int": "SupportsIndex",
    "float": "float",
    "bool": "bool",
    "shape": "ShapeLike",
    "tensor": "In[Any, Lit]",
    "func": "ow.Function",
}
# Naming bfloat16 as a value would import ml_dtypes.
_CHEAP_DTYPES = static_dtypes.SPELLABLE - {"bfloat16"}


def default_dtypes(attr: AttrSpec) -> list[str]:
    value = attr.proto.default_value
    return [static_dtypes.name_of(number) for number in (value.list.type if attr.is_list else [value.type])]


def default_is_implicit(attr: AttrSpec) -> bool:
    """Whether the signature has None for the default, which `apply` then takes from the OpDef."""
    if not attr.has_default:
        return False
    if attr.item_type == "type":
        return not _CHEAP_DTYPES.issuperset(default_dtypes(attr))
    return attr.item_type in ("func", "tensor")


def annotation_of(attr: AttrSpec, dtype: str | None = None) -> str:
    """`dtype` stands for the value of a type attr, where the signature tracks it."""
    if attr.item_type == "type":
        item = f"DType[{dtype or static_dtypes.bound_of(static_dtypes.allowed_by(attr))}]"
    elif attr.allowed_strings:
        item = f"Literal[{', '.join(map(string_literal, dict.fromkeys(attr.allowed_strings)))}]"
    else:
        item = _ANNOTATIONS[attr.item_type]
    annotation = f"Sequence[{item}]" if attr.is_list else item
    return f"{annotation} | None" if default_is_implicit(attr) else annotation


def default_of(attr: AttrSpec) -> str | None:
    if not attr.has_default:
        return None
    if default_is_implicit(attr):
        return "None"
    if attr.item_type == "type":
        codes = [static_dtypes.code_of(name) for name in default_dtypes(attr)]
        return tuple_of(codes) if attr.is_list else codes[0]
    return _value_code(attr.default)


def tuple_of(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def _value_code(value: object) -> str:
    if isinstance(value, tuple):
        return tuple_of([_value_code(item) for item in value])
    if isinstance(value, str):
        return string_literal(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
        # Attrs are float32: write the shortest decimal that gives the same one.
        return repr(float(str(np.float32(value))))
    return repr(value)
