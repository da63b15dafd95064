import copy
import gc
import pickle
import runpy
import shutil

import numpy as np
import pytest

import opwright as ow
from opwright import errors, ops
from tests.conftest import import_or_skip


def test_a_copy_has_the_present_variables_and_needs_no_folder(linear):
    model = ow.load_saved_model(linear)
    shutil.rmtree(linear)
    model.signatures["scale"](2)
    for clone in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert clone.signatures["serving_default"]([[1, 1]])["y"] == 10
        clone.signatures["scale"](0)
    assert model.signatures["serving_default"]([[1, 1]])["y"] == 10


def test_signatures_that_are_pickled_together_share_their_state(linear):
    scale, predict = pickle.loads(pickle.dumps(list(ow.load_saved_model(linear).signatures.values())))
    scale(3)
    assert predict([[1, 1]])["y"] == 15


def test_assets_and_mutable_tables_travel(vocabulary):
    model = ow.load_saved_model(vocabulary)
    model.signatures["remember"](["a"])
    data = pickle.dumps(model)
    shutil.rmtree(vocabulary)
    clone = pickle.loads(pickle.dumps(pickle.loads(data)))
    assert clone.signatures["ids"](["b"])["ids"] == [1]
    assert clone.signatures["text"]()["text"] == b"a\nb\n"
    assert clone.signatures["remember"](["a", "b"])["seen"].tolist() == [1, 0]
    with pytest.raises(errors.NotFoundError, match="assets"):
        pickle.dumps(model)


def test_the_unpacked_assets_go_with_the_copy(vocabulary, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    clone = pickle.loads(pickle.dumps(ow.load_saved_model(vocabulary)))
    assert list(scratch.rglob("words.txt"))
    del clone
    gc.collect()
    assert not list(scratch.iterdir())


def test_the_file_policy_travels(tmp_path, monkeypatch):
    function = ow.function(lambda path: {"text": ops.read_file(path)}).trace(ow.TensorSpec(ow.String, []))
    ow.export_saved_model(tmp_path / "model", {"read": function})
    for name in ("open", "closed"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
    monkeypatch.chdir(tmp_path)
    data = pickle.dumps(ow.load_saved_model("model", allow_files=["open"]).signatures["read"])
    monkeypatch.chdir(tmp_path / "closed")
    assert pickle.loads(data)(str(tmp_path / "open" / "file"))["text"] == b"open"
    with pytest.raises(errors.PermissionDeniedError):
        pickle.loads(data)("file")


def test_the_dask_example_scores_on_two_workers(root, linear):
    distributed = import_or_skip("distributed")
    score = runpy.run_path(str(root / "examples" / "score_with_dask.py"))["score"]
    signature = ow.load_saved_model(linear).signatures["serving_default"]
    shutil.rmtree(linear)
    rows = np.arange(2002, dtype=np.float32).reshape(-1, 2)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        scores = score(client, signature, rows, batch_size=50)
        tasks_run = client.run(lambda dask_worker: dask_worker.state.executed_count)
    np.testing.assert_array_equal(scores["y"], rows @ [[2], [3]])
    assert len(tasks_run) == 2 and min(tasks_run.values()) > 0
