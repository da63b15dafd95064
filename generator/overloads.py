"""How the inputs that share a type attr are typed, in each overload that it takes to keep them in agreement."""

from dataclasses import dataclass

from opwright.generator import static_dtypes
from opwright.generator.static_dtypes import HANDLES, INDEX, INEXACT, INTEGER, DTypeSet
from opwright.opdefs.spec import OpSpec

# In the order in which Python literals choose their dtype.
_LIST_DTYPES = ("bool", "int32", "float32", "int64", "float64", "string")


@dataclass(frozen=True)
class Choice:
    """What one overload makes of a type attr that follows from the inputs."""

    dtypes: DTypeSet
    literals: str | None = None  # The Python values that its inputs also take.
    is_index: bool = False  # Its inputs take any integers.
    is_exact: bool = False  # One dtype, spelt out, and not a type variable.
    in_list: bool = False  # Its type variable has no default: with one, mypy lets a list mix dtypes.


def _taking_literals(dtypes: DTypeSet) -> Choice:
    return Choice(dtypes, static_dtypes.literals_of(dtypes))


def widest_choice(op: OpSpec, attr: str) -> Choice:
    allowed = static_dtypes.allowed_by(op.attrs[attr])
    reaches_output = any(output.type_attr == attr for output in op.outputs)
    is_index = allowed <= (INDEX if reaches_output else INTEGER) and bool(allowed & INDEX)
    return Choice(allowed, static_dtypes.literals_of(allowed), is_index=is_index, is_exact=len(allowed) == 1)


def choices(op: OpSpec, attr: str) -> list[Choice]:
    widest = widest_choice(op, attr)
    inputs = [arg for arg in op.inputs if arg.type_attr == attr]
    if widest.is_index or widest.is_exact:
        return [widest]
    if any(arg.is_list for arg in inputs):
        return _list_choices(widest.dtypes)
    return _literal_choices(widest.dtypes) if len(inputs) > 1 else [widest]


def _list_choices(allowed: DTypeSet) -> list[Choice]:
    exact = [frozenset({name}) for name in _LIST_DTYPES if name in allowed]
    return [
        Choice(allowed, in_list=True),
        *(Choice(dtype, static_dtypes.literals_of(dtype), is_exact=True) for dtype in exact),
    ]


def _literal_choices(allowed: DTypeSet) -> list[Choice]:
    """One overload for each kind of literal, so that 1.5 is refused beside an integer tensor."""
    numbers = (allowed & static_dtypes.SPELLABLE) - HANDLES - {"bool", "string"}
    strings = allowed & {"string"}
    found = []
    if numbers & INEXACT:
        found.append(_taking_literals(numbers & INEXACT))
    if numbers - INEXACT:
        found.append(Choice(numbers, "int"))
    if strings:
        found.append(_taking_literals(strings))
    if allowed != numbers | strings:
        found.append(Choice(allowed, "bool" if "bool" in allowed else None))
    return found
