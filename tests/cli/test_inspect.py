import json
import re
from pathlib import Path

import numpy as np
import pytest

import opwright as ow
from opwright import ops
from tests.support.saved_models import edit_model, rename_op, write_model, write_vocabulary_model


def test_it_shows_the_verdict_the_signatures_and_the_ops(command):
    text = command("inspect linear")
    assert text.splitlines()[1] == "It can run here."
    assert "Signature serving_default\n  input   x      float32  [?, 2]\n  output  minus  float32  [?, 1]\n" in text
    assert re.search(r"\b2 MatMul\b", text)


def test_missing_ops_are_listed_by_signature_even_inside_functions(command):
    edit_model(Path("linear"), lambda meta_graph: rename_op(meta_graph, "Mul", "MyProduct"))
    edit_model(Path("linear"), lambda meta_graph: rename_op(meta_graph, "SaveV2", "MySave"))
    assert "Only serving_default can run here. Missing ops: MyProduct\n" in command("inspect linear")
    report = json.loads(command("inspect linear --json"))
    assert (report["can_run"], report["missing_ops"]) == (False, ["MyProduct"])
    assert report["unreached_missing_ops"] == ["MySave"]
    assert report["signatures"]["serving_default"]["inputs"]["x"]["shape"] == [None, 2]
    assert json.loads(command("inspect linear --json --signature serving_default"))["can_run"]


def test_an_init_op_counts_for_the_signatures_that_depend_on_it(command):
    folder = write_vocabulary_model(Path("words"))
    edit_model(folder, lambda meta_graph: rename_op(meta_graph, "InitializeTableFromTextFileV2", "FillMyTable"))
    signatures = json.loads(command("inspect words --json"))["signatures"]
    assert [key for key in signatures if signatures[key]["missing_ops"] == ["FillMyTable"]] == ["ids"]


def test_a_graph_shows_its_placeholders_and_results(command):
    with ow.Graph() as graph:
        ops.neg(ops.placeholder(dtype=np.int32, shape=[3], name="x"), name="y")
    graph.save("graph.pbtxt")
    assert "  input   x:0  int32  [3]\n  output  y:0  int32  [3]\n" in command("inspect graph.pbtxt --dot graph.dot")
    assert Path("graph.dot").read_text() == graph.to_dot()


def test_a_drawing_can_keep_to_one_signature(command):
    command("inspect linear --dot all.dot")
    command("inspect linear --dot one.dot --signature serving_default")
    assert "RestoreV2" in Path("all.dot").read_text()
    assert "MatMul" in Path("one.dot").read_text() and "RestoreV2" not in Path("one.dot").read_text()


def test_names_cannot_control_the_terminal(command):
    with ow.Graph() as graph:
        write_model(Path("odd"), graph, {"\x1b[2J": ({}, {"a\nb": ow.constant(1)})}, ["\x07"])
    text = command("inspect odd")
    assert r"Signature \x1b[2J" in text and r"a\nb" in text and text.replace("\n", "").isprintable()


def test_other_meta_graphs_are_offered(command):
    with ow.Graph() as graph:
        write_model(Path("linear"), graph, {"loss": ({}, {"y": ow.constant(1)})}, ["train", "gpu"])
    assert "--tags train,gpu" in command("inspect linear")
    assert "Signature loss" in command("inspect linear --tags gpu,train")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect nowhere", "nowhere: No such file"),
        ("inspect linear/saved_model.pb", "give its folder, linear"),
        ("inspect linear --tags train", "['serve']"),
        ("inspect linear --signature other", "['scale', 'serving_default']"),
        ("inspect linear --dot linear/saved_model.pb", "would destroy the model"),
    ],
)
def test_a_mistake_gets_one_message(command, line, message):
    assert message in command(line, fails=True)


def test_a_model_with_half_its_weights_is_not_said_to_run(command):
    Path("linear/variables/variables.data-00000-of-00001").write_bytes(b"1234")
    assert "cut short" in command("inspect linear", fails=True)
