import sys

import pytest

from opwright.cli import main
from tests.support.saved_models import export_linear


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    """Run the command in a folder that holds the model `linear`. Gives the output, or with `fails` the message."""
    export_linear(tmp_path / "linear")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line, fails=False):
        status = main(line.split())
        out, err = capsys.readouterr()
        assert (status, bool(err)) == (int(fails), fails), err
        return err if fails else out

    return run
