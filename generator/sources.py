"""Checked OpDefs from OpList files and SavedModel folders."""

import difflib
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from opwright.generator.validation import problems_with
from opwright.opdefs import protos, registry
from opwright.opdefs.errors import InvalidArgumentError, NotFoundError
from opwright.opdefs.protos import Message

_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_PROBLEMS_SHOWN = 20


def read_op_list(path: Path) -> list[Message]:
    op_defs = list(protos.read(protos.OpList, path).op)
    if not op_defs:
        raise InvalidArgumentError(f"{path} holds no ops: an OpList has an `op` field for each")
    return op_defs


def check(op_defs: Sequence[Message], source: Path) -> None:
    counts = Counter(op_def.name for op_def in op_defs)
    problems = [(name, "name: duplicate name, used by another op") for name, count in counts.items() if count > 1]
    problems += [(op_def.name, problem) for op_def in op_defs for problem in problems_with(op_def)]
    _refuse(problems, source)


def read_custom_ops(paths: Sequence[Path], only: Collection[str] = ()) -> list[Message]:
    """The ops of all `paths`, or those named in `only`. Several paths may declare an op if they agree on it."""
    found: dict[str, tuple[Message, Path]] = {}
    offered: set[str] = set()
    for path in paths:
        op_defs = _read_saved_model(path) if path.is_dir() or path.name in _SAVED_MODEL_FILES else read_op_list(path)
        offered.update(op_def.name for op_def in op_defs)
        op_defs = [op_def for op_def in op_defs if not only or op_def.name in only]
        check(op_defs, path)
        problems = []
        for op_def in op_defs:
            earlier, source = found.setdefault(op_def.name, (op_def, path))
            if _differ(op_def, earlier):
                problems.append((op_def.name, f"name: duplicate name, used by a different op in {source}"))
            elif (known := registry.find(op_def.name)) and known.family and _differ(op_def, known.proto):
                advice = "rename it, or choose the others with --only"
                problems.append((op_def.name, f"name: TensorFlow has a different op of this name; {advice}"))
        _refuse(problems, path)
    for name in only:
        if name not in found:
            hint = "".join(f"; did you mean {close}?" for close in difflib.get_close_matches(name, offered, n=1))
            raise NotFoundError(f"there is no op {name!r} in {', '.join(map(str, paths))}{hint}")
    return [op_def for op_def, _ in found.values()]


def _read_saved_model(path: Path) -> list[Message]:
    candidates = [path / name for name in _SAVED_MODEL_FILES] if path.is_dir() else [path]
    file = next((candidate for candidate in candidates if candidate.is_file()), None)
    if file is None:
        raise NotFoundError(f"{path} is neither an OpList file nor a folder with a {_SAVED_MODEL_FILES[0]}")
    built_in = set(registry.built_in_names())
    custom = {
        op_def.name: op_def
        for meta_graph in protos.read(protos.SavedModel, file, lenient=True).meta_graphs
        for op_def in meta_graph.meta_info_def.stripped_op_list.op
        if op_def.name not in built_in
    }
    if not custom:
        raise InvalidArgumentError(f"{path} declares no custom ops; TensorFlow's own are in opwright.ops already")
    return list(custom.values())


def _differ(one: Message, other: Message) -> bool:
    return one is not other and bool(registry.signature_of(one) != registry.signature_of(other))


def _refuse(problems: Sequence[tuple[str, str]], source: Path) -> None:
    if problems:
        lines = [f"{source}: op {name!r}: {problem}" for name, problem in problems[:_PROBLEMS_SHOWN]]
        if len(problems) > len(lines):
            lines.append(f"and {len(problems) - len(lines)} more")
        raise InvalidArgumentError("\n".join(lines))
