from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opwright as ow
from opwright import errors, ops
from opwright.opdefs.tensor_protos import encode_tensor
from tests.support.saved_models import edit_model, rename_op, write_model


@pytest.fixture
def quirky(tmp_path):
    """y = (x + offset) * gain, behind a signature with all the quirks that real ones have."""
    with ow.Graph() as graph:
        x, gain, label = (ops.placeholder(dtype=np.float32, shape=[], name=name) for name in ("x", "gain", "label"))
        offset = ops.placeholder_with_default(1.0, shape=[])
        y = (x + offset) * gain
    inputs = {"x": x, "same-x": x, "offset": offset, "gain": gain, "label": label}

    def edit(meta_graph):
        definition = meta_graph.signature_def["f"]
        definition.inputs["x"].dtype, definition.outputs["y"].dtype = 7, 101  # A string, and a reference.
        encode_tensor(np.array(10, np.float32), definition.defaults["gain"])

    write_model(tmp_path, graph, {"f": (inputs, {"y": y, "y_again": y})}, edit=edit)
    return ow.load_saved_model(tmp_path).signatures["f"]


def test_inputs_come_by_name_by_mapping_or_alone(linear):
    signature = ow.load_saved_model(linear).signatures["serving_default"]
    for result in (signature(x=[[1, 1]]), signature({"x": [[1, 1]]}), signature(ow.constant([[1.0, 1.0]]))):
        assert {name: value.tolist() for name, value in result.items()} == {"y": [[5]], "minus": [[-5]]}
    assert signature.inputs == {"x": ow.TensorSpec(np.float32, [None, 2])}
    assert signature.outputs["y"] == ow.TensorSpec(np.float32, [None, 1])


def test_the_graph_decides_the_dtypes(quirky):
    assert quirky.inputs["x"].dtype is quirky.outputs["y"].dtype is np.float32


def test_only_the_inputs_that_the_outputs_need_are_required(quirky):
    assert quirky(2)["y"] == quirky({"same-x": 2})["y"] == 30
    assert quirky(x=2, offset=0, gain=3, label=9)["y"] == 6
    with pytest.raises(TypeError, match=r"give a value for 'same-x' or 'x'$"):
        quirky(offset=0)


def test_two_names_for_one_tensor_must_agree(quirky):
    results = quirky({"x": 2, "same-x": 2.0})
    assert results["y"] == 30 and not np.shares_memory(results["y"], results["y_again"])
    with pytest.raises(errors.InvalidArgumentError, match="one tensor"):
        quirky({"x": 2, "same-x": 3})


def test_an_argument_that_the_function_ignores_may_be_left_out(tmp_path):
    function = ow.function(lambda x, mask: {"y": -x})
    traced = function.trace(ow.TensorSpec(np.int32, []), ow.TensorSpec(ow.String, [None, 3]))
    ow.export_saved_model(tmp_path, {"f": traced})
    assert ow.load_saved_model(tmp_path).signatures["f"](3)["y"] == -3


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ({"z": [[1, 1]]}, errors.InvalidArgumentError, r"no input 'z'; the inputs are \['x'\]"),
        ({}, TypeError, "give a value for 'x'"),
        ({"x": [["a", "b"]]}, TypeError, "the input 'x': expected float32, got string"),
        ({"x": [1, 1]}, ValueError, r"the input 'x': expected the shape \[None, 2\], got \[2\]"),
    ],
)
def test_a_wrong_input_is_named_as_the_signature_names_it(linear, inputs, error, message):
    with pytest.raises(error, match=message):
        ow.load_saved_model(linear).signatures["serving_default"](**inputs)


def test_an_unknown_signature_lists_the_choices(linear):
    signatures = ow.load_saved_model(linear).signatures
    assert "other" not in signatures and signatures.get("other") is None
    with pytest.raises(errors.NotFoundError, match=r"^the model has no signature 'other'.*'scale', 'serving_default'"):
        signatures["other"]


def test_a_missing_op_stops_only_the_signature_that_reaches_it(linear):
    model = ow.load_saved_model(edit_model(linear, lambda meta_graph: rename_op(meta_graph, "Mul", "MyProduct")))
    assert model.signatures["serving_default"]([[1, 1]])["y"] == 5
    with pytest.raises(errors.UnimplementedError, match="MyProduct"):
        model.signatures["scale"](2)


def test_a_signature_sees_what_another_has_written(linear):
    signatures = ow.load_saved_model(linear).signatures
    for expected in (5, 10, 20):
        assert signatures["serving_default"]([[1, 1]])["y"] == expected
        signatures["scale"](2)["weights"][:] = 0  # A result is the caller's own.


def test_threads_may_share_a_model_from_its_first_call(tmp_path):
    calls = ow.Variable(0, name="calls")

    def count(x):
        calls.assign_add(1)
        return {"y": x * 2}

    ow.export_saved_model(tmp_path, {"f": ow.function(count).trace(np.int32(0))})
    model = ow.load_saved_model(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        assert [result["y"] for result in pool.map(model.signatures["f"], range(400))] == list(range(0, 800, 2))
    assert model.variables["calls"] == 400
