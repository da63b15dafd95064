"""What the installed CuPy offers: its modules and signatures."""

import ast
import functools
import importlib
import inspect
import re
from pathlib import Path
from unittest.mock import Mock


@functools.cache
def modules():
    """Imported once and all together, since a test may later put the stand-ins in `sys.modules`."""
    names = ("cupy", "cupy.linalg", "cupy.fft", "cupy.lib.stride_tricks", "cupyx", "cupyx.scipy.special")
    return {name: importlib.import_module(name) for name in names}


def _parse_parameters(text):
    return inspect.signature(eval(f"lambda {text}: None"))


def signature_of(function):
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        # Cython puts the signature, with C types, on the docstring's first line.
        parameters = re.search(r"\((.*)\)", function.__doc__.partition("\n")[0])[1]
        return _parse_parameters(re.sub(r"\b\w+ (?=\w)", "", parameters))


@functools.cache
def scipy_linalg_signatures():
    """Read from the source, since importing `cupyx.scipy.linalg` needs cuBLAS."""
    folder = Path(modules()["cupyx"].__file__).parent / "scipy" / "linalg"
    signatures = {}
    for statement in ast.parse((folder / "__init__.py").read_text("utf-8")).body:
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("cupyx."):
            exported = {alias.name for alias in statement.names if not alias.name.startswith("_")}
            source = folder / f"{statement.module.rpartition('.')[2]}.py"
            for node in ast.parse(source.read_text("utf-8")).body:
                if isinstance(node, ast.FunctionDef) and node.name in exported:
                    signatures[node.name] = _parse_parameters(ast.unparse(node.args))
    return signatures


@functools.cache
def has_method(ufunc, method):
    """Every ufunc has `at`, `reduce`, `accumulate` and `reduceat`, but most only raise."""
    try:
        getattr(ufunc, method)(*[Mock()] * (2 if method in ("at", "reduceat") else 1))
    except NotImplementedError:
        return False
    return True
