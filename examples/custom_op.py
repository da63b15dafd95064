"""A custom op, with its kernel and its gradient.

The typed package beside this file comes from `opwright generate soft_clip.pbtxt --out soft_clip_ops`.
"""

import numpy as np
from numpy.typing import NDArray
from soft_clip_ops import soft_clip

import opwright as ow
from opwright import Tensor, ops


@ow.kernel("SoftClip")
def soft_clip_kernel(x: NDArray[ow.Float], *, limit: float) -> NDArray[ow.Float]:
    clipped: NDArray[ow.Float] = limit * np.tanh(x / limit)
    return clipped


@ow.gradient("SoftClip")
def soft_clip_gradient(op: ow.Operation, gradient: Tensor[ow.Float]) -> list[Tensor[ow.Float]]:
    y: Tensor[ow.Float] = op.output("y")
    limit: float = op.attrs["limit"]
    return [gradient * (1 - ops.square(y / limit))]


def total(x: Tensor[np.float32]) -> Tensor[np.float32]:
    return ow.sum(soft_clip(x, limit=2.0))


x = ow.constant([0.0, 2.0, 20.0])
print("clipped:", soft_clip(x, limit=2.0).numpy().round(2))
print("slopes:", ow.function(ow.grad(total))(x).numpy().round(2))
