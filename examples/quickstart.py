"""Build a graph with named outputs and a list input, and run it."""

import numpy as np

import opwright as ow
from opwright import ops

with ow.Graph() as graph:
    x = ops.placeholder(dtype=np.float32, shape=[None, 2], name="x")
    array = ops.TensorArrayV3(dtype=np.float32, dynamic_size=True).named("rows").build(size=1)
    flow = ops.tensor_array_write_v3(array.handle, 0, x, array.flow)
    rows = ops.tensor_array_concat_v3(array.handle, flow, dtype=np.float32).value
    doubled = ops.concat_v2([rows, rows * 2.0], 0)

print(ow.Session(graph).run(doubled, {x: [[1, 2]]}))
