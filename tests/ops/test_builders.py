import copy
import inspect
import subprocess
import sys

import numpy as np
import pytest

import opwright as ow
from opwright import ops
from opwright.opdefs import registry
from opwright.ops import builders


@pytest.fixture
def graph():
    with ow.Graph() as graph:
        yield graph


def test_each_step_gives_a_new_builder_and_leaves_the_old_one(graph):
    first, second = ops.no_op(), ops.placeholder(dtype=np.float32)
    plain = ops.LeakyRelu(alpha=0.5)
    node = plain.named("leak").after(first).on("cuda:0").after(second).build(1.0).op
    assert (node.name, node.attrs["alpha"], node.control_inputs) == ("leak", 0.5, (first, second.op))
    assert b"/device:GPU:0" in graph.to_bytes()
    again = plain.build(1.0).op
    assert (again.name, again.control_inputs) == ("LeakyRelu", ())


def test_a_builder_cannot_be_changed_even_through_its_arguments(graph):
    dims = [0]
    builder = ops.Squeeze(squeeze_dims=dims)
    dims.append(1)
    with pytest.raises(AttributeError, match="cannot be changed"):
        builder.squeeze_dims = dims
    assert copy.deepcopy(builder).build([[1.0]]).op.attrs["squeeze_dims"] == (0,)


def test_a_mistake_fails_at_the_step_that_made_it():
    with pytest.raises(ValueError, match=r"Conv2D.*padding"):
        ops.Conv2D(strides=[1, 1, 1, 1], padding="same")
    with pytest.raises(TypeError, match="AddV2"):
        ops.AddV2(x=1)
    with pytest.raises(TypeError, match="NoOp: name"):
        ops.NoOp().named(3)
    with pytest.raises(TypeError, match="after"):
        ops.NoOp().after("node")
    with pytest.raises((ValueError, ow.errors.OpError), match="abacus"):
        ops.NoOp().on("abacus")


def test_a_builder_prints_as_the_code_that_makes_it():
    assert repr(ops.Pack(axis=1).named("rows")) == "Pack(axis=1).named('rows')"


def test_several_outputs_are_a_tuple_with_names(graph):
    result = ops.unique_with_counts([1, 1], out_idx=np.int64)
    assert isinstance(result, ops.UniqueWithCountsOutputs)
    assert (result.y, result.idx, result.count) == result == result.op.outputs
    assert result.count.dtype is np.int64


def test_outputs_that_begin_with_an_empty_list_still_know_their_op(graph):
    result = ops.parse_example([""], [], [], [], [], sparse_types=[], dense_shapes=[])
    assert result.sparse_indices == () and result.op.type == "ParseExample"


def test_sizes_may_mix_tensors_and_numbers_whatever_integer_types_the_op_allows(graph):
    size = ops.placeholder(dtype=np.int32, shape=[])
    parts = ops.split_v([1.0, 2.0, 3.0], [size, -1], 0, num_split=2)
    assert parts[0].op.input("size_splits").op.type == "Pack"


@pytest.mark.parametrize("call", [lambda: ops.top_k([1.0], k=1), lambda: ops.TopK(k=1).named("top").build([1.0])])
def test_a_deprecated_op_warns_once_at_the_callers_line(graph, call):
    with pytest.warns(DeprecationWarning, match="TopK is deprecated.*Use TopKV2") as caught:
        call()
    assert [(warning.filename, warning.lineno) for warning in caught] == [(__file__, call.__code__.co_firstlineno)]


def test_a_deprecated_builder_without_attrs_still_refuses_arguments():
    with pytest.warns(DeprecationWarning), pytest.raises(TypeError):
        ops.BatchCholesky(1.0)


def test_derived_attrs_are_never_parameters():
    assert list(inspect.signature(ops.concat_v2).parameters) == ["values", "axis", "name"]
    assert list(inspect.signature(ops.split).parameters) == ["split_dim", "value", "num_split", "name"]


def test_a_docstring_gives_types_constraints_defaults_and_a_link():
    assert "values: 2 or more tensors of any dtype." in ops.concat_v2.__doc__
    assert "num_split: an integer, at least 1." in ops.Split.__doc__
    assert "out_type: a dtype: int32 or int64; default int32." in ops.shape.__doc__
    assert "https://www.tensorflow.org/api_docs/python/tf/raw_ops/Shape" in ops.shape.__doc__


def test_the_namespace_lists_a_builder_and_a_function_for_every_op():
    members = {name: getattr(ops, name) for name in dir(ops)}
    classes = [name for name, member in members.items() if hasattr(member, "build")]
    assert classes == registry.built_in_names()
    assert sum(map(inspect.isfunction, members.values())) == len(classes)


def test_a_misspelt_op_gets_a_suggestion():
    with pytest.raises(AttributeError, match="did you mean 'mat_mul'"):
        _ = ops.matmul


def test_using_an_op_loads_only_its_family_and_nothing_slow():
    code = (
        "import sys; from opwright import ops; ops.top_k;"
        "print(*[m for m in sys.modules if m.startswith(('opwright.generated.', 'ml_dtypes', 'jinja2', 'asyncio'))])"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout.split() == ["opwright.generated.nn_ops"], ran.stderr


def test_what_users_packages_import_stays():
    contract = "Builder DType In Ints Lit Outputs ShapeLike Strings Val apply deprecated register_package"
    assert all(hasattr(builders, name) for name in contract.split())
    assert list(inspect.signature(builders.apply).parameters)[:5] == ["op_name", "inputs", "attrs", "name", "outputs"]
