"""Both checkers accept natural code and an awkward user's package, and refuse exactly the marked mistakes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from opwright.cli import main

SAMPLES = Path(__file__).with_name("samples")


def mypy_errors(folder):
    command = [sys.executable, "-m", "mypy", "--strict", "--output=json", "."]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    reports = [json.loads(line) for line in ran.stdout.splitlines() if line]
    return {(Path(r["file"]).name, r["line"]): r["message"] for r in reports if r["severity"] == "error"}


def pyright_errors(folder):
    (folder / "pyrightconfig.json").write_text('{"strict": ["accepted.py"]}')
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    reports = json.loads(ran.stdout[ran.stdout.index("{") :])["generalDiagnostics"]
    errors = [report for report in reports if report["severity"] == "error"]
    return {(Path(r["file"]).name, r["range"]["start"]["line"] + 1): r["message"] for r in errors}


@pytest.mark.parametrize("errors_in", [mypy_errors, pyright_errors])
def test_exactly_the_marked_lines_fail(errors_in, root, tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    assert main(["generate", str(root / "tests/generator/awkward.pbtxt"), "--out", str(tmp_path / "awkward")]) == 0
    marked = {
        (path.name, number)
        for path in SAMPLES.glob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if "# rejected:" in line
    }
    errors = errors_in(tmp_path)
    assert {place: message for place, message in errors.items() if place not in marked} == {}
    assert marked - errors.keys() == set()
