import pytest

from opwright.cli import main


@pytest.mark.parametrize(("folder", "importable"), [("my_ops", True), ("my-ops", False), ("class", False)])
def test_a_folder_that_python_cannot_import_is_pointed_out(tmp_path, capsys, folder, importable):
    (tmp_path / "ops.pbtxt").write_text('op { name: "Mine" }')
    assert main(["generate", str(tmp_path / "ops.pbtxt"), "--out", str(tmp_path / folder)]) == 0
    assert ("cannot import" not in capsys.readouterr().out) == importable
