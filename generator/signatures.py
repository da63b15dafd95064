"""The typed signatures of one op: of its function, its builder and its class of outputs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from opwright.generator import attr_code, overloads, static_dtypes
from opwright.generator.overloads import Choice
from opwright.generator.scope import TypeVariable
from opwright.generator.static_dtypes import DTypeSet
from opwright.opdefs.spec import ArgSpec, AttrSpec, OpSpec


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str | None = None


@dataclass(frozen=True)
class Signature:
    positional: tuple[Parameter, ...]
    keywords: tuple[Parameter, ...]
    returns: str


@dataclass(frozen=True)
class Overloaded:
    overloads: tuple[Signature, ...]  # Empty where one signature says it all.
    implementation: Signature


_NODE_NAME = Parameter("name", "str | None", "None")


class _Bindings(dict[str, str]):
    """What stands for each type attr in one signature. No two attrs share a type variable."""

    def __init__(self, declared: set[TypeVariable]) -> None:
        super().__init__()
        self.variables: list[str] = []
        self._declared = declared
        self._uses: Counter[str] = Counter()

    def bind(self, attr: str, dtypes: DTypeSet, suffix: str = "", default: str | None = "Any") -> None:
        label = static_dtypes.label_of(dtypes) + suffix
        self._uses[label] += 1
        self[attr] = label if self._uses[label] == 1 else f"{label}_{self._uses[label]}"
        self.variables.append(self[attr])
        self._declared.add(TypeVariable(self[attr], static_dtypes.bound_of(dtypes), default))

    def bind_choice(self, attr: str, choice: Choice) -> None:
        if choice.is_exact:
            self[attr] = static_dtypes.code_of(*choice.dtypes)
        elif choice.in_list:
            self.bind(attr, choice.dtypes, "Item", default=None)
        else:
            self.bind(attr, choice.dtypes)


class Signatures:
    def __init__(self, op: OpSpec, names: Mapping[str, str], outputs_class: str | None) -> None:
        """`names` gives the parameter for each input and attr."""
        self.type_variables: set[TypeVariable] = set()
        self._op, self._names, self._outputs_class = op, names, outputs_class
        self._attrs = [attr for attr in op.attrs.values() if attr.name not in op.derived_attrs]
        self._output_attrs = list(dict.fromkeys(arg.type_attr for arg in op.outputs if arg.type_attr))
        # The parameters that decide the dtype of an output.
        self._chosen = [attr for attr in self._attrs if attr.name in self._output_attrs]

    def outputs(self) -> tuple[tuple[str, ...], list[str]]:
        """The type parameters of the class of outputs, and the type of each output."""
        bindings = _Bindings(self.type_variables)
        for attr in self._output_attrs:
            bindings.bind(attr, static_dtypes.ALL)
        return tuple(bindings.variables), [_output_type(arg, bindings) for arg in self._op.outputs]

    def constructor(self) -> tuple[tuple[str, ...], Signature]:
        """The type parameters of the builder, and its `__init__`."""
        bindings = self._bind_chosen()
        keywords = tuple(self._keyword(attr, bindings.get(attr.name)) for attr in self._attrs)
        return tuple(bindings.variables), Signature((), keywords, "None")

    def build(self) -> Overloaded:
        cases = [self._signature(choices, self._bind_chosen()) for choices in self._input_cases()]
        return self._overloaded(cases, ())

    def function(self) -> Overloaded:
        # On a function, mypy would let the expected result override a type variable's default.
        optional = next((attr for attr in self._chosen if attr.has_default and len(attr.allowed_types) != 1), None)
        cases = []
        for choices in self._input_cases():
            if optional:
                bindings = self._bind_chosen(skip=optional)
                bindings[optional.name] = static_dtypes.code_of(static_dtypes.default_of(optional))
                keywords = [self._keyword(a, bindings.get(a.name)) for a in self._attrs if a is not optional]
                cases.append(self._signature(choices, bindings, (*keywords, _NODE_NAME)))
            bindings = self._bind_chosen(skip=optional)
            if optional:
                bindings.bind(optional.name, static_dtypes.allowed_by(optional))
            keywords = [self._keyword(a, bindings.get(a.name), required=a is optional) for a in self._attrs]
            cases.append(self._signature(choices, bindings, (*keywords, _NODE_NAME)))
        loose = [self._keyword(attr, "Any" if attr in self._chosen else None) for attr in self._attrs]
        return self._overloaded(cases, (*loose, _NODE_NAME))

    def _overloaded(self, cases: list[Signature], keywords: tuple[Parameter, ...]) -> Overloaded:
        if len(cases) == 1:
            return Overloaded((), cases[0])
        positional = tuple(Parameter(self._names[arg.name], "Any") for arg in self._op.inputs)
        return Overloaded(tuple(cases), Signature(positional, keywords, "Any"))

    def _input_cases(self) -> Iterator[dict[str, Choice]]:
        """Only one attr gets overloads, since several would multiply them."""
        attrs = dict.fromkeys(arg.type_attr for arg in self._op.inputs if arg.type_attr)
        widest = {attr: overloads.widest_choice(self._op, attr) for attr in attrs}
        for attr in attrs:
            choices = overloads.choices(self._op, attr)
            if len(choices) > 1:
                yield from ({**widest, attr: choice} for choice in choices)
                return
        yield widest

    def _bind_chosen(self, skip: AttrSpec | None = None) -> _Bindings:
        bindings = _Bindings(self.type_variables)
        for attr in self._chosen:
            if attr is skip:
                continue
            allowed = static_dtypes.allowed_by(attr)
            default = static_dtypes.default_of(attr) if attr.has_default else None
            if len(allowed) > 1 and default in static_dtypes.SPELLABLE:
                suffix = f"Default{static_dtypes.label_of(frozenset({default}))}"
                bindings.bind(attr.name, allowed, suffix, static_dtypes.code_of(default))
            else:
                bindings.bind_choice(attr.name, Choice(allowed, is_exact=len(allowed) == 1))
        return bindings

    def _keyword(self, attr: AttrSpec, dtype: str | None, *, required: bool = False) -> Parameter:
        default = None if required else attr_code.default_of(attr)
        return Parameter(self._names[attr.name], attr_code.annotation_of(attr, dtype), default)

    def _signature(
        self, choices: Mapping[str, Choice], bindings: _Bindings, keywords: tuple[Parameter, ...] = ()
    ) -> Signature:
        for attr, choice in choices.items():
            bindings.bind_choice(attr, choice)
        inputs = [Parameter(self._names[arg.name], _input_type(arg, choices, bindings)) for arg in self._op.inputs]
        return Signature(tuple(inputs), keywords, self._result(bindings))

    def _result(self, bindings: _Bindings) -> str:
        if self._outputs_class:
            arguments = ", ".join(bindings[attr] for attr in self._output_attrs)
            return f"{self._outputs_class}[{arguments}]" if arguments else self._outputs_class
        return _output_type(self._op.outputs[0], bindings) if self._op.outputs else "ow.Operation"


def _dtype(arg: ArgSpec, bindings: _Bindings) -> str:
    if arg.type_list_attr:
        return "Any"
    return bindings[arg.type_attr] if arg.type_attr else static_dtypes.fixed_dtype_code(arg)


def _output_type(arg: ArgSpec, bindings: _Bindings) -> str:
    item = f"{'ow.Ref' if arg.is_ref else 'Tensor'}[{_dtype(arg, bindings)}]"
    return f"tuple[{item}, ...]" if arg.is_list else item


def _input_type(arg: ArgSpec, choices: Mapping[str, Choice], bindings: _Bindings) -> str:
    dtype = _dtype(arg, bindings)
    if arg.type_attr:
        choice = choices[arg.type_attr]
    else:
        fixed = frozenset({static_dtypes.name_of(arg.type_number)}) if arg.type_number else static_dtypes.ALL
        choice = Choice(fixed, static_dtypes.literals_of(fixed), is_index=fixed <= static_dtypes.INDEX)
    literals = static_dtypes.literals_of(choice.dtypes) if choice.in_list and not arg.is_list else choice.literals
    if arg.is_ref:
        item = f"ow.Ref[{dtype}]"
    elif choice.is_index:
        item = f"Tensor[{dtype}] | Ints"
    elif dtype == "ow.String":
        item = "Strings"
    else:
        item = f"In[{dtype}, {literals}]" if literals else f"Val[{dtype}]"
    return f"Sequence[{item}]" if arg.is_list else item
