import itertools

import numpy as np

from opwright import ops
from tests.table.rows import FLOATS, Runs, row, sample, scenario, strings
from tests.table.state import stateful

_SEEDS = itertools.count(87654321)
KEY, COUNTER = np.uint64([2**63 + 5]), np.uint64([2**64 - 3, 2**32 - 1])
STATEFUL = ("RandomUniform", "RandomStandardNormal", "TruncatedNormal")
STATELESS = ("StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal")
WHOLE_RANGES = [(dtype(np.iinfo(dtype).min), dtype(np.iinfo(dtype).max)) for dtype in (np.int32, np.int64)]
WHOLE_WORDS = (np.int32, np.int64, np.uint32, np.uint64)
RANGES = [*WHOLE_RANGES, (np.int32(-3), np.int32(4)), (np.int64(5), np.int64(2**40))]


def seeds():
    """New ones for each row, since equal eager calls share one stream."""
    return {"seed": next(_SEEDS), "seed2": -7}


@scenario
def later_runs_continue_the_stream(feed):
    draws = [
        ops.random_uniform(feed([3]), dtype=np.float32, seed=3, seed2=-7),
        ops.random_standard_normal(feed([5]), dtype=np.float64, seed=3, seed2=-7),
        ops.truncated_normal(feed([2, 3]), dtype=np.float32, seed=0, seed2=1),
        ops.random_uniform_int(feed([7]), feed(0), feed(1000), seed=3, seed2=-7),
        ops.multinomial(feed(sample((2, 9))), feed(5), seed=3, seed2=-7),
        *(ops.random_shuffle(feed(np.arange(size)), seed=3, seed2=-7) for size in (8, 9, 10)),
    ]
    return Runs(draws, draws, draws)


CASES = [
    later_runs_continue_the_stream,
    *(row(op, [3, 111], dtype=dtype, **seeds()) for op in STATEFUL for dtype in FLOATS),
    *(row(op, np.int64(shape), dtype=np.float32, **seeds()) for op in STATEFUL for shape in ([], [0, 2])),
    row("RandomUniform", [40_001], dtype=np.float32, **seeds()),
    row("TruncatedNormal", [40_001], dtype=np.float32, **seeds()),
    row("RandomUniform", [-1], dtype=np.float32).refuses(),
    row("RandomUniform", [[1]], dtype=np.float32).refuses(),
    *(row("RandomUniformInt", [51], *bounds, **seeds()) for bounds in RANGES),
    row("RandomUniformInt", [0], 3, 3),
    row("RandomUniformInt", [2], 3, 3).refuses(),
    row("RandomUniformInt", [2], [1], 3).refuses(),
    *(row("RandomShuffle", sample(shape), **seeds()) for shape in [(), 1, 100, (7, 2), (3, 0), (1, 4)]),
    row("RandomShuffle", strings(["a", "b\0", "", "d"]), **seeds()),
    *(row("Multinomial", sample((3, 5), dtype), 7, **seeds()) for dtype in FLOATS),
    row("Multinomial", [[0, -np.inf, 1, np.nan], [np.inf, 1e30, 1e30, 0]], 9, output_dtype=np.int32, **seeds()),
    row("Multinomial", [[-np.inf, -np.inf]], 2, **seeds()),
    row("Multinomial", sample((0, 3)), 2),
    row("Multinomial", sample((2, 3)), 0),
    row("Multinomial", sample((2, 0)), 1).refuses(),
    row("Multinomial", sample((2, 3)), -1).refuses(),
    row("Multinomial", sample(3), 1).refuses(),
    row("StatelessRandomGetAlg"),
    *(row("StatelessRandomGetKeyCounter", seed) for seed in ([0, 0], [-1, 2], np.int64([2**62, -5]))),
    row("StatelessRandomGetKeyCounter", [1, 2, 3]).refuses(),
    *(row(op, [5, 13], [1, -2], dtype=dtype) for op in STATELESS for dtype in FLOATS),
    *(row(f"{op}V2", [5, 13], KEY, COUNTER, 1, dtype=dtype) for op in STATELESS for dtype in (np.float32, np.float64)),
    row("StatelessRandomUniform", [2], [1]).refuses(),
    row("StatelessRandomUniform", 2, [1, 2]).refuses(),
    row("StatelessRandomUniformV2", [17], KEY, np.uint64([2**64 - 1] * 3), 3),
    row("StatelessRandomUniformV2", [2], KEY, COUNTER, 2).refuses(),
    row("StatelessRandomUniformV2", [2], KEY, COUNTER, 4).refuses(),
    row("StatelessRandomUniformV2", [2], KEY, COUNTER[:1], 1).refuses(),
    row("StatelessRandomUniformV2", [2], COUNTER, COUNTER, 1).refuses(),
    *(row("StatelessRandomUniformInt", [9], [3, 4], *bounds) for bounds in RANGES),
    *(row("StatelessRandomUniformIntV2", [9], KEY, COUNTER, 1, *bounds) for bounds in RANGES),
    row("StatelessRandomUniformInt", [0], [3, 4], 2, 1),
    row("StatelessRandomUniformInt", [1], [3, 4], 2, 1).refuses(),
    row("StatelessRandomUniformIntV2", [1], KEY, COUNTER, 1, 2, 2).refuses(),
    row("StatelessRandomGetKeyCounterAlg", [-1, 2]),
    *(row("StatelessRandomUniformFullInt", [3, 3], [3, 4], dtype=dtype) for dtype in WHOLE_WORDS),
    *(row("StatelessRandomUniformFullIntV2", [5], KEY, COUNTER, 3, dtype=dtype) for dtype in WHOLE_WORDS),
    *(row("StatelessShuffle", sample(shape), KEY, COUNTER, 1) for shape in [(), 50, (7, 2), (3, 0)]),
    *(row("StatelessMultinomial", sample((1, 5), dtype), 7, [3, 4]) for dtype in FLOATS),
    row("StatelessMultinomial", sample((3, 5)), 3, [3, 4], output_dtype=np.int32),
    row("StatelessMultinomial", sample((3, 5)), 3, [3]).refuses(),
    *(stateful("RngReadAndSkip", [np.int64([low, 5, 7])], 1, np.uint64(3), steps=2) for low in (4, -900)),
    stateful("RngReadAndSkip", [np.int64([1, 2])], 1, np.uint64(3)).refuses(),
]
