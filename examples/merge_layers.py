"""Run a stack of layers in a loop, and merge all their outputs through a TensorArray."""

import numpy as np

import opwright as ow
from opwright import Tensor, ops

F32 = Tensor[np.float32]
Index = Tensor[np.int32]
Layers = ow.TensorArray[np.float32]

DEPTH, WIDTH = 3, 4
weights = ow.Variable(ow.random.Generator(0).normal([DEPTH, WIDTH, WIDTH]))


@ow.function
def merged(x: F32) -> F32:
    """The outputs of all the layers, each below the one before."""

    def layer(i: Index, hidden: F32, outputs: Layers) -> tuple[Index, F32, Layers]:
        hidden = ops.tanh(hidden @ weights[i])
        return i + 1, hidden, outputs.write(i, hidden)

    start = (ow.constant(0), x, ow.TensorArray(np.float32, DEPTH))
    _, _, outputs = ow.while_loop(lambda i, hidden, outputs: i < DEPTH, layer, start)
    return outputs.concat()


def energy(x: F32) -> F32:
    return ow.mean(ops.square(merged(x)))


batch = ow.constant(np.ones((2, WIDTH), np.float32))
print("merged:", merged(batch).shape)
print("gradient:", ow.grad(energy)(batch).shape)
