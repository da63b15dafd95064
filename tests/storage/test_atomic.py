import errno
import os
import stat

import pytest

from opwright.opdefs import errors
from opwright.storage import atomic


def test_a_file_is_always_the_earlier_one_or_the_new_one(tmp_path, states_during):
    (tmp_path / "graph").write_bytes(b"old")
    states = states_during(tmp_path, lambda: atomic.write_atomically(tmp_path / "graph", b"new"))
    assert {state["graph"] for state in states} == {b"old", b"new"}
    assert os.listdir(tmp_path) == ["graph"]


def test_a_new_file_has_the_usual_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    usual, path = tmp_path / "usual", tmp_path / "graph"
    usual.touch()
    atomic.write_atomically(path, b"")
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o640)
    atomic.write_atomically(path, b"")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    atomic.write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "real").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("number", "error"),
    [
        (errno.ENOSPC, errors.ResourceExhaustedError),
        (errno.EACCES, errors.PermissionDeniedError),
        (errno.ENOENT, errors.NotFoundError),
    ],
)
def test_a_failed_write_names_the_file_and_changes_nothing(tmp_path, number, error):
    (tmp_path / "graph").write_bytes(b"old")
    with pytest.raises(error, match="graph: "), atomic.replace_file(tmp_path / "graph"):
        raise OSError(number, os.strerror(number))
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("graph", b"old")]


def export(path, *names):
    with atomic.replace_folder(path) as folder:
        for name in names:
            (folder / name).write_text(name)


def test_a_folder_is_always_the_earlier_one_or_the_new_one(tmp_path, states_during):
    export(tmp_path / "out", "a", "b")
    states = states_during(tmp_path, lambda: export(tmp_path / "out", "c", "d"))
    seen = {frozenset(name for name in state if name.startswith("out/")) for state in states}
    assert seen == {frozenset(["out/a", "out/b"]), frozenset(["out/c", "out/d"])}
    assert os.listdir(tmp_path) == ["out"]


def test_a_folder_is_replaced_where_two_cannot_be_swapped(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic, "_exchange", lambda *_: False)
    export(tmp_path / "out", "a")
    export(tmp_path / "out", "b")
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "b"]


def test_a_failed_export_leaves_only_the_earlier_folder(tmp_path):
    export(tmp_path / "out", "a")
    with pytest.raises(errors.NotFoundError):
        export(tmp_path / "out", "b", "missing/c")
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "a"]


def test_a_file_is_not_replaced_by_a_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(errors.FailedPreconditionError, match="is a file"):
        export(tmp_path / "out")
