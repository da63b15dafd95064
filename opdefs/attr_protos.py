"""AttrValue messages, to and from the Python values of `Operation.attrs`."""

from collections.abc import Callable
from typing import Any

from opwright.opdefs import dtypes
from opwright.opdefs.protos import Message
from opwright.opdefs.tensor_protos import decode_shape, decode_tensor, encode_shape, encode_tensor

# The AttrValue field that holds each attr type. "list(T)" uses the same field of `AttrValue.list`.
FIELDS = {
    "string": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "type": "type",
    "shape": "shape",
    "tensor": "tensor",
    "func": "func",
}
_KINDS = {field: kind for kind, field in FIELDS.items()}


def text_of(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def bytes_of(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "s": text_of,
    "i": int,
    "f": float,
    "b": bool,
    "type": dtypes.from_number,
    "shape": decode_shape,
    "tensor": decode_tensor,
}


def type_of(proto: Message) -> str | None:
    """The attr type that `proto` holds, such as "list(int)". An empty list is "list()", and no value None."""
    field = proto.WhichOneof("value")
    if field == "list":
        return f"list({','.join(_KINDS[descriptor.name] for descriptor, _ in proto.list.ListFields())})"
    return _KINDS.get(field)


def holds(proto: Message, attr_type: str) -> bool:
    found = type_of(proto)
    # Early writers left an empty list out altogether.
    return found == attr_type or (attr_type.startswith("list") and found in ("list()", None))


def decode(proto: Message, decode_function: Callable[[Message], Any] = lambda reference: reference.name) -> Any:
    """The Python value of `proto`. `decode_function` resolves each NameAttrList."""
    field = proto.WhichOneof("value")
    if field in ("list", None):
        listed = proto.list.ListFields()
        return tuple(_DECODERS.get(key.name, decode_function)(item) for key, items in listed for item in items)
    if field == "placeholder":
        raise ValueError(f"the attr placeholder ${proto.placeholder} has no value")
    return _DECODERS.get(field, decode_function)(getattr(proto, field))


_SCALAR_ENCODERS: dict[str, Callable[[Any], Any]] = {
    "string": bytes_of,
    "int": int,
    "float": float,
    "bool": bool,
    "type": dtypes.number_of,
}


def encode(
    value: Any, attr_type: str, proto: Message, encode_function: Callable[[Any, Message], None] | None = None
) -> None:
    """Write `value` into `proto`. `encode_function` fills the NameAttrList of each function."""
    kind = attr_type.removeprefix("list(").removesuffix(")")
    field, is_list = FIELDS[kind], kind != attr_type
    if is_list:
        proto.list.SetInParent()
    if kind in _SCALAR_ENCODERS:
        if is_list:
            getattr(proto.list, field).extend(map(_SCALAR_ENCODERS[kind], value))
        else:
            setattr(proto, field, _SCALAR_ENCODERS[kind](value))
        return
    fillers: dict[str, Any] = {"shape": encode_shape, "tensor": encode_tensor, "func": encode_function}
    for item in value if is_list else [value]:
        fillers[kind](item, getattr(proto.list, field).add() if is_list else getattr(proto, field))
