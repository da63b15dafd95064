"""The workloads in opwright. Each function sets one up, and gives the call to time."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import opwright as ow
from benchmarks import inputs
from opwright import Tensor, ops

Call = Callable[[], Any]


def _mlp(x: Tensor, layers: Sequence[Sequence[Any]]) -> Tensor:
    for weights, bias in layers[:-1]:
        x = ops.relu(x @ weights + bias)
    logits: Tensor = x @ layers[-1][0] + layers[-1][1]
    return logits


def mlp(widths: tuple[int, ...], batch: int) -> Call:
    layers, x = inputs.mlp_layers(widths), ow.constant(inputs.normal(batch, widths[0]))
    forward = ow.function(lambda x: _mlp(x, layers))
    return lambda: forward(x)


def lstm() -> Call:
    weights, bias = inputs.lstm_weights()

    @ow.function
    def run(xs: Tensor) -> Tensor:
        def step(t: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            i, f, g, o = ow.split(ow.concat([xs[t], h], 1) @ weights + bias, 4, axis=1)
            c = ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(g)
            return t + 1, ops.sigmoid(o) * ops.tanh(c), c

        zeros: Tensor = ow.constant(np.zeros((inputs.BATCH, inputs.WIDTH), np.float32))
        start: Tensor = ow.constant(0)
        return ow.while_loop(lambda t, h, c: t < inputs.STEPS, step, (start, zeros, zeros))[1]

    xs = ow.constant(inputs.normal(inputs.STEPS, inputs.BATCH, inputs.WIDTH))
    return lambda: run(xs)


def gelu() -> Call:
    run = ow.function(lambda x: 0.5 * x * (1.0 + ops.tanh(0.7978845608 * (x + 0.044715 * x * x * x))))
    x = ow.constant(inputs.normal(4_000_000))
    return lambda: run(x)


def adam_step() -> Call:
    layers = [[ow.Variable(array) for array in layer] for layer in inputs.mlp_layers(inputs.LARGE_MLP)]
    optimizer = ow.optimizers.Adam([variable for layer in layers for variable in layer], learning_rate=1e-5)

    @ow.function
    def step(x: Tensor, y: Tensor) -> Tensor:
        return optimizer.minimize(
            lambda: ow.mean(ops.sparse_softmax_cross_entropy_with_logits(_mlp(x, layers), y).loss)
        )

    x, y = ow.constant(inputs.normal(256, 784)), ow.constant(inputs.labels(256))
    return lambda: step(x, y)


def eager_add() -> Call:
    x = ow.constant(inputs.normal(4))
    return lambda: ops.add_v2(x, x)


def build_nodes() -> Call:
    def build() -> int:
        with ow.Graph() as graph:
            y = x = ops.placeholder(dtype=np.float32, shape=[None, 4])
            for _ in range(inputs.NODES):
                y = ops.add_v2(y, x)
        return len(graph.operations)

    return build


def network(folder: Path) -> Call:
    signature, image = ow.load_saved_model(folder).signatures["serving_default"], inputs.image()
    return lambda: list(signature(image).values())


def corpus_model(folder: Path) -> Call:
    case, feeds = inputs.read_case(folder)
    if case["kind"] == "saved_model":
        signature = ow.load_saved_model(folder / case["model"], tags=case["tags"]).signatures[case["signature"]]
        return lambda: list(map(signature(**feeds).__getitem__, case["fetches"]))
    session = ow.Session(ow.load_graph(folder / case["model"]))
    for name in case["init"]:
        session.run(name)
    return lambda: session.run(case["fetches"], feeds)
