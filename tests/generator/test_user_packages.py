import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright.opdefs import registry

AWKWARD = Path(__file__).with_name("awkward.pbtxt")


def test_arguments_named_like_keywords_or_our_own_names_work(package):
    module = package(AWKWARD)
    with ow.Graph():
        called = module.clash(in_=1.0, name_=2.0, apply=3, self_=5, build=False, lambda_="]\n", name="node")
        built = module.Clash(self_=5, build=False, lambda_="]\n").build(in_=1.0, name_=2.0, apply=3)
    assert called.op.name == "node"
    for result in (called, built):
        assert [result.op.attrs[name] for name in ("self", "build", "lambda", "np")] == [5, False, "]\n", np.int64]
        assert (result.op_, result.property, result.tuple, result.count) == tuple(result)
        assert len(result.tuple) == 2


def test_ops_named_like_keywords_or_our_own_names_work(package):
    module = package(AWKWARD)
    with ow.Graph():
        assert module.ns_op().type == module.NsOp().build().type == "NsOp"
        assert module.ns_op_().op.type == module.NsOp_().build().op.type == "Ns>Op"
        assert module.None_().build().type == module.none().type == "None"
        assert module.class_().type == "Class"
        assert module.hidden().type == "_Hidden"
        assert module.Tensor().build(1.0).op.type == "Tensor"
        assert module.float().attrs["float"] == -np.inf


def test_any_text_stays_text(package):
    module = package(AWKWARD)
    summary = 'Größe """; raise SystemExit(9) # \\N {% raw %} {{ 1 + 1 }}'
    for documented in (module.Clash, module.clash):
        assert inspect.getdoc(documented).startswith(f"{summary}\n\nLine one.\n# mypy: ignore-errors\n\0\\\n")
    assert 'The """ first.' in module.clash.__doc__ and "What to add." in module.clash.__doc__
    assert "tensorflow.org" not in module.clash.__doc__


def test_every_kind_of_attr_has_the_default_of_its_opdef(package):
    module = package(AWKWARD)
    with ow.Graph():
        results = [module.every_attr([]), module.EveryAttr().build([])]
    for result in results:
        for name, attr in registry.lookup("EveryAttr").attrs.items():
            np.testing.assert_equal(result.op.attrs[name], attr.default if attr.has_default else 0)
        assert (result.half.dtype, result.other.dtype, len(result.many)) == (ow.BFloat16, ow.String, 2)


def test_a_deprecation_gives_the_opdefs_explanation(package):
    module = package(AWKWARD)
    with pytest.warns(DeprecationWarning, match='since GraphDef version 3. Use "Class".'):
        module.Deprecated()


def test_a_run_time_error_names_the_callers_line_and_not_the_packages(package):
    module = package('op { name: "Refuse" output_arg { name: "y" type: DT_FLOAT } }')

    @ow.kernel("Refuse")
    def refuse():
        raise ow.errors.InvalidArgumentError("no")

    with ow.Graph() as graph:
        y = module.refuse()
    with pytest.raises(ow.errors.InvalidArgumentError, match=r"test_user_packages\.py"):
        ow.Session(graph).run(y)


def test_importing_a_package_leaves_ml_dtypes_and_the_generator_alone(generate, tmp_path):
    generate(AWKWARD)
    code = "import sys, pkg; print([m for m in ('ml_dtypes', 'jinja2', 'asyncio') if m in sys.modules])"
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.strip() == "[]", ran.stderr
