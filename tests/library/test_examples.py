import subprocess
import sys

import pytest

from tests.conftest import import_or_skip


@pytest.fixture
def example(root, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Its threads spin, which is slow on a busy machine.

    def run(name):
        ran = subprocess.run([sys.executable, root / "examples" / name], cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran

    return run


def test_layers_merge(example):
    assert example("merge_layers.py").stdout.splitlines() == ["merged: (6, 4)", "gradient: (2, 4)"]


def test_a_custom_op_runs_and_has_a_gradient(example):
    assert example("custom_op.py").stdout.splitlines() == ["clipped: [0.   1.52 2.  ]", "slopes: [1.   0.42 0.  ]"]


def test_a_conv_net_learns_the_digits(example):
    import_or_skip("sklearn"), import_or_skip("tqdm")
    ran = example("train_digits.py")
    assert float(ran.stdout.split()[-1]) > 0.95
    assert "100%" in ran.stderr
