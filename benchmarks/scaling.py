"""How time grows with the size of a graph, and memory with the number of runs."""

import sys
import time
import tracemalloc

import numpy as np

import opwright as ow
from opwright import ops


def seconds_to_build_load_and_plan(nodes: int) -> float:
    start = time.perf_counter()
    with ow.Graph() as graph:
        y = x = ops.placeholder(dtype=np.float32, shape=[None, 4], name="x")
        for _ in range(nodes // 2):
            y = ops.tanh(y + x)
    ow.Session(ow.Graph.from_bytes(graph.to_bytes())).compile(y.name, ["x"])
    return time.perf_counter() - start


def bytes_gained_over(runs: int) -> int:
    with ow.Graph() as graph:
        x = ops.placeholder(dtype=np.float32, shape=[None, 4])
        array = ops.tensor_array_v3(1, dtype=np.float32)
        flow = ops.tensor_array_write_v3(array.handle, 0, ops.tanh(x), array.flow)
        y = ops.tensor_array_read_v3(array.handle, 0, flow, dtype=np.float32)
    session, feeds = ow.Session(graph), {x: np.ones((2, 4), np.float32)}
    session.run(y, feeds)
    tracemalloc.start()
    for _ in range(runs):
        session.run(y, feeds)
    return tracemalloc.get_traced_memory()[0]


if __name__ == "__main__":
    seconds_to_build_load_and_plan(10)  # Imports are no part of either size.
    count = int(sys.argv[2])
    print(seconds_to_build_load_and_plan(count) if sys.argv[1] == "nodes" else bytes_gained_over(count))
