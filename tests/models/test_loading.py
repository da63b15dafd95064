import contextlib
import gc
import shutil
import tracemalloc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright import errors, ops
from opwright.opdefs import protos
from tests.support.saved_models import edit_model, export_linear, rename_op, write_model, write_vocabulary_model


def predict(folder, **options):
    return ow.load_saved_model(folder, **options).signatures["serving_default"](x=[[1, 1]])["y"].item()


def add_constant_model(folder, value, tags):
    with ow.Graph() as graph:
        write_model(folder, graph, {"get": ({}, {"y": ow.constant(value)})}, tags)


@pytest.mark.parametrize(("tags", "expected"), [(None, 2), ("train", 1), (["gpu", "serve"], 3), ([], 4)])
def test_tags_choose_the_meta_graph(tmp_path, tags, expected):
    for value, stored in enumerate([["train"], ["serve"], ["serve", "gpu"], []], 1):
        add_constant_model(tmp_path, value, stored)
    assert ow.load_saved_model(tmp_path, tags).signatures["get"]()["y"] == expected


def test_an_unknown_tag_lists_the_choices(tmp_path):
    add_constant_model(tmp_path, 1, ["train"])
    assert ow.load_saved_model(tmp_path).signatures["get"]()["y"] == 1
    add_constant_model(tmp_path, 2, ["eval"])
    with pytest.raises(errors.NotFoundError, match=r"\['serve'\].*\['train'\] or \['eval'\]"):
        ow.load_saved_model(tmp_path)


@pytest.mark.parametrize("convert", [str, lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_a_text_model_reads_as_the_binary_one(linear, convert):
    text = protos.serialize(protos.read(protos.SavedModel, linear / "saved_model.pb"), text=True).decode()
    (linear / "saved_model.pb").unlink()
    (linear / "saved_model.pbtxt").write_bytes(convert(text + "a_field_of_the_future: 1\n").encode())
    assert predict(linear) == 5


@pytest.mark.parametrize("place", ["legacy_init_op", "saved_model_main_op", "table_initializer", "signature"])
def test_the_init_op_is_found_wherever_it_is_noted(tmp_path, place):
    def note(meta_graph, name):
        if place == "signature":
            meta_graph.signature_def["__saved_model_init_op"].outputs["__saved_model_init_op"].name = name
        else:
            meta_graph.collection_def[place].node_list.value.append(name)

    model = ow.load_saved_model(write_vocabulary_model(tmp_path, note_init=note))
    assert list(model.signatures) == ["ids", "remember", "text"]
    assert model.signatures["ids"](["b", "c"])["ids"].tolist() == [1, -1]


def test_assets_are_found_after_the_working_directory_changes(vocabulary, monkeypatch):
    monkeypatch.chdir(vocabulary.parent)
    model = ow.load_saved_model(vocabulary.name)
    monkeypatch.chdir(vocabulary / "assets")
    assert model.signatures["text"]()["text"] == b"a\nb\n"


@pytest.mark.parametrize("route", ["parent", "absolute", "link"])
def test_an_asset_outside_the_folder_needs_permission(tmp_path, route):
    outside = tmp_path / "outside" / "words.txt"
    outside.parent.mkdir()
    outside.write_text("z\n")
    name = {"parent": "../../outside/words.txt", "absolute": str(outside), "link": "link.txt"}[route]
    folder = write_vocabulary_model(tmp_path / "model", name)
    (folder / "assets" / "link.txt").symlink_to(outside)
    with pytest.raises(errors.PermissionDeniedError, match=r"outside/words.txt.*allow_files"):
        ow.load_saved_model(folder)
    assert ow.load_saved_model(folder, allow_files=[outside.parent]).signatures["ids"](["z"])["ids"] == [0]


def test_a_function_may_not_write_even_in_its_own_folder(tmp_path):
    def write(path):
        ops.write_file(path, "text")
        return {"path": path}

    ow.export_saved_model(tmp_path, {"write": ow.function(write).trace(ow.TensorSpec(ow.String, []))})
    with pytest.raises(errors.PermissionDeniedError):
        ow.load_saved_model(tmp_path).signatures["write"](str(tmp_path / "new.txt"))
    assert not (tmp_path / "new.txt").exists()
    ow.load_saved_model(tmp_path, allow_files=True).signatures["write"](str(tmp_path / "new.txt"))
    assert (tmp_path / "new.txt").read_text() == "text"


def test_an_init_op_without_a_kernel_stops_only_the_signatures_that_depend_on_it(vocabulary):
    edit_model(vocabulary, lambda meta_graph: rename_op(meta_graph, "InitializeTableFromTextFileV2", "FillMyTable"))
    model = ow.load_saved_model(vocabulary)
    assert model.signatures["remember"](["a"])["seen"] == [0]
    with pytest.raises(errors.UnimplementedError, match="FillMyTable"):
        model.signatures["ids"](["a"])


def test_variables_show_their_present_values_and_cannot_be_written(linear):
    model = ow.load_saved_model(linear)
    before = model.variables["weights"]
    model.signatures["scale"](2)
    assert (before.tolist(), model.variables["weights"].tolist()) == ([[2], [3]], [[4], [6]])
    with pytest.raises(ValueError, match="read-only"):
        before[0] = 1
    assert predict(linear) == 5


def test_weights_are_held_once_and_go_with_the_model(tmp_path):
    weights = ow.Variable(np.ones((2000, 2000), np.float32), name="weights")
    function = ow.function(lambda x: {"y": x @ weights}).trace(ow.TensorSpec(np.float32, [None, 2000]))
    ow.export_saved_model(tmp_path, {"f": function})
    ow.load_saved_model(tmp_path).signatures["f"](np.ones((1, 2000)))  # Imports the kernels.
    tracemalloc.start()
    model = ow.load_saved_model(tmp_path)
    assert model.signatures["f"](np.ones((1, 2000)))["y"][0, 0] == 2000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 16e6 < peak < 1.2 * 16e6
    stored = weakref.ref(model.variables["weights"].base)
    del model
    gc.collect()
    assert stored() is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x89HDF\r\n\x1a\n", "Keras .h5"),
        (b"PK\x03\x04", ".keras"),
        (b"\x1c\0\0\0TFL3", "TFLite"),
    ],
)
def test_a_file_of_another_format_is_named(tmp_path, content, cause):
    for name, given_path in (("model.bin", tmp_path / "model.bin"), ("saved_model.pb", tmp_path)):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(errors.DataLossError, match=cause):
            ow.load_saved_model(given_path)


def test_a_path_near_the_folder_points_to_it(linear):
    for path in (linear / "saved_model.pb", linear / "variables", linear.parent):
        with pytest.raises(errors.OpError, match=rf"(give its folder,|did you mean) {linear}\??$"):
            ow.load_saved_model(path)
    with pytest.raises(errors.NotFoundError, match="elsewhere"):
        ow.load_saved_model(linear / "elsewhere")


@pytest.mark.parametrize("name", ["saved_model.pb", "variables.index", "variables.data-00000-of-00001"])
@pytest.mark.parametrize("damage", ["missing", "empty", "half", "pointer"])
def test_a_damaged_file_is_named(linear, name, damage):
    (file,) = linear.rglob(name)
    if damage == "missing":
        file.unlink()
    else:
        contents = {"empty": b"", "half": file.read_bytes()[: 4 if "data" in name else 99]}
        file.write_bytes(contents.get(damage, b"version https://git-lfs.github.com/spec/v1\n"))
    with pytest.raises(errors.NotFoundError if damage == "missing" else errors.DataLossError, match=name):
        ow.load_saved_model(linear)


def test_a_model_without_variables_needs_no_checkpoint(tmp_path):
    ow.export_saved_model(tmp_path, {"serving_default": ow.function(lambda x: {"y": ow.sum(x)}).trace(np.ones((1, 2)))})
    shutil.rmtree(tmp_path / "variables")
    assert predict(tmp_path) == 2


def test_any_corruption_of_the_graph_gives_an_answer_or_a_known_error(tmp_path):
    file = export_linear(tmp_path) / "saved_model.pb"
    whole = file.read_bytes()
    assert predict(tmp_path) == 5

    @settings(derandomize=True, max_examples=300, deadline=None, database=None)
    @given(st.integers(0, len(whole) - 1), st.integers(0, 7))
    def check(position, bit):
        file.write_bytes(whole[:position] + bytes([whole[position] ^ 1 << bit]) + whole[position + 1 :])
        with contextlib.suppress(errors.OpError):
            for signature in ow.load_saved_model(tmp_path).signatures.values():
                signature(
                    {name: np.ones([size or 1 for size in x.shape or ()]) for name, x in signature.inputs.items()}
                )

    check()


def test_a_model_runs_on_a_gpu(linear, cuda):
    assert predict(linear, device="cuda") == 5
