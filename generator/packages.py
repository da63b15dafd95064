"""The files of the built-in package, and of a user's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from opwright.generator import output, sources
from opwright.generator.model import ModuleModel, describe
from opwright.generator.output import Files
from opwright.generator.overlay import Overlay, read_overlay
from opwright.generator.rendering import render
from opwright.opdefs import protos, registry
from opwright.opdefs.protos import Message
from opwright.opdefs.spec import OpSpec

_USER_BUNDLE = "opdefs.binpb"


def built_in_package(opdefs: Path, folder: Path) -> Files:
    """The modules in `folder`, and the compiled registry in `opdefs`."""
    families = {}
    for path in sorted((opdefs / "ops").glob("*.pbtxt")):
        families[path.stem] = sources.read_op_list(path)
        sources.check(families[path.stem], path)
    overlay = read_overlay(opdefs)
    kinds = overlay.handle_kinds(op_def for op_defs in families.values() for op_def in op_defs)
    specs = [OpSpec(op_def, family, kinds) for family, op_defs in families.items() for op_def in op_defs]
    modules = {f"{family}_ops": module for family, module in describe(specs, overlay).items()}
    files = _bundle_file(opdefs / registry.BUILT_IN_BUNDLE.name, families, kinds)
    for name, module in modules.items():
        title = f"Builders for TensorFlow's {name.replace('_', ' ')}."
        files |= _module_file(folder / f"{name}.py", module, title)
    return files | output.text_file(folder / "__init__.py", render("index.py.jinja", modules=modules))


def user_package(op_defs: Sequence[Message], folder: Path) -> Files:
    op_defs = sorted(op_defs, key=lambda op_def: op_def.name)
    (module,) = describe([OpSpec(op_def) for op_def in op_defs], Overlay()).values()
    title = "Typed builders for custom ops. Importing this package registers the ops with opwright."
    return (
        _bundle_file(folder / _USER_BUNDLE, {"": op_defs}, {})
        | output.text_file(folder / "py.typed", "")
        | _module_file(folder / "__init__.py", module, title, _USER_BUNDLE)
    )


def _module_file(path: Path, module: ModuleModel, title: str, bundle: str | None = None) -> dict[Path, bytes]:
    code = render("module.py.jinja", module=module, scope=module.new_scope(), title=title, bundle=bundle)
    return output.text_file(path, code)


def _bundle_file(path: Path, families: Mapping[str, Sequence[Message]], kinds: Mapping[str, str]) -> dict[Path, bytes]:
    bundle = protos.OpBundle(format=registry.BUNDLE_FORMAT, handle_kinds=kinds)
    for name, op_defs in families.items():
        bundle.family.add(name=name, op=op_defs)
    # Joined messages parse as one, which lets the notice come first.
    return {path: protos.serialize(protos.OpBundle(notice=output.notice(path))) + protos.serialize(bundle)}
