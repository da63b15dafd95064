"""Random chains of dataset ops give TensorFlow's elements, in its order, and its cardinality."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright import ops
from tests.table import harness
from tests.table.cases.dataset import INTS, numbers, odd, traced
from tests.table.rows import scenario

STEPS = {
    "take": lambda d, a, b: ops.take_dataset(d, 3 * a - 1, **INTS),
    "skip": lambda d, a, b: ops.skip_dataset(d, a - 1, **INTS),
    "repeat": lambda d, a, b: ops.repeat_dataset(d, a, **INTS),
    "shard": lambda d, a, b: ops.shard_dataset(d, a + 1, b % (a + 1), **INTS),
    "shuffle": lambda d, a, b: ops.shuffle_dataset(d, 2 * a + 1, b, 1, reshuffle_each_iteration=b > 0, **INTS),
    "append": lambda d, a, b: ops.concatenate_dataset(d, numbers(a) if b else odd(), **INTS),
    "interleave": lambda d, a, b: ops.interleave_dataset(d, [], a + 1, b + 1, f=traced(short_range), **INTS),
}
SMALL = st.integers(0, 3)


def short_range(n):
    return ops.range_dataset(n * 10, n * 10 + n % 4, 1, **INTS)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(0, 9), st.lists(st.tuples(st.sampled_from(list(STEPS)), SMALL, SMALL), min_size=1, max_size=4))
def test_chains_of_datasets(tf, size, steps):
    def chain(feed):
        dataset = numbers(feed(size, np.int64))
        for name, a, b in steps:
            dataset = STEPS[name](dataset, a, b)
        append = traced(lambda seen, n: ops.concat_v2([seen, ops.reshape(n, [1])], 0), 2)
        elements = ops.reduce_dataset(dataset, [np.zeros(0, np.int64)], [], f=append, **INTS)
        return elements, ops.dataset_cardinality(dataset)

    assert not isinstance(harness.check_against_tensorflow(tf, scenario(chain)), harness.Refusal)
