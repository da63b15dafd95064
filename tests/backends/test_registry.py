import numpy as np
import pytest

import opwright as ow
from opwright import ops
from opwright.backends import registry


def test_a_device_may_override_the_shared_kernel(cuda, monkeypatch):
    registry.all_kernels()
    monkeypatch.setattr(registry, "_kernels", dict(registry._kernels))
    registry.kernel("L2Loss", device="cuda")(lambda xp, x: x.sum())
    with ow.Graph() as graph:
        x = ops.placeholder(dtype=np.float32, shape=[100])
        y = ops.l2_loss(x)
    results = [ow.Session(graph, device).run(y, {x: [1.0] * 100}) for device in ("cpu", "cuda")]
    assert results == [50, 100]


def test_an_op_cannot_have_two_shared_kernels():
    registry.find("Neg")
    with pytest.raises(ValueError, match="Neg already has a kernel"):
        registry.kernel("Neg")(lambda xp, x: x)
