"""An installed opwright works away from the checkout."""

import subprocess
import sys
import zipfile

import pytest

from tests.test_docs import examples_of
from tests.test_layers import LAYERS

OP_LIST = 'op { name: "Twice" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } }'


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(root, tmp_path_factory):
    """Built from the sdist, so that both are tested."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=root)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_source_file_under_one_name(root, wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    package = root / "src" / "opwright"
    sources = {path.relative_to(root) for layer in LAYERS for path in (root / layer).rglob("*.*")}
    sources |= {path.relative_to(package) for path in [*package.glob("*.*"), *(package / "cli").glob("*.*")]}
    assert packed == {f"opwright/{path.as_posix()}" for path in sources if "__pycache__" not in path.parts}


def test_the_wheel_generates_and_runs_the_readmes_example(root, wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path)  # The working folder comes first on the path, before the checkout.
    (tmp_path / "mine.pbtxt").write_text(OP_LIST)
    run(sys.executable, "-m", "opwright", "generate", "mine.pbtxt", "--out", "mine", cwd=tmp_path)
    (tmp_path / "example.py").write_text(examples_of(root / "README.md")[0] + "import mine\nprint(ow.__file__)\n")
    assert str(tmp_path) in run(sys.executable, "example.py", cwd=tmp_path)
