import numpy as np
import pytest

import opwright as ow
from opwright import ops
from opwright.backends import registry


def test_a_device_may_override_the_shared_kernel(cuda, monkeypatch):
    registry.all_kernels()
    monkeypatch.setattr(registry, "_kernels", dict(registry._kernels))
    registry.kernel("Neg", device="cuda")(lambda xp, x: x * 2)
    with ow.Graph() as graph:
        x = ops.placeholder(dtype=np.float32, shape=[100])
        y = -x
    results = [ow.Session(graph, device).run(y, {x: [1.0] * 100})[0] for device in ("cpu", "cuda")]
    assert results == [-1, 2]


def test_an_op_cannot_have_two_shared_kernels():
    registry.find("Neg")
    with pytest.raises(ValueError, match="Neg already has a kernel"):
        registry.kernel("Neg")(lambda xp, x: x)
