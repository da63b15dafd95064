import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import sample, scenario


def value_of(optional, types=(np.float32,), shapes=([None],)):
    return ops.optional_get_value(optional, output_types=types, output_shapes=shapes)


def some(feed):
    return ops.optional_from_value([feed(sample(2))])


ACCEPTED = [
    lambda feed: value_of(ops.optional_from_value([feed(1), feed(["a"])]), [np.int32, ow.String], [[], None]),
    lambda feed: [ops.optional_has_value(x) for x in (some(feed), ops.optional_none())],
    lambda feed: value_of(ops.zeros_like(some(feed))),
    lambda feed: value_of(ops.add_n([some(feed), some(feed)])),
    lambda feed: ops.optional_has_value(ops.add_n([ops.zeros_like(ops.optional_none()), ops.optional_none()])),
]
REFUSED = [
    lambda feed: value_of(ops.optional_none()),
    lambda feed: value_of(some(feed), types=[np.int32]),
    lambda feed: value_of(some(feed), shapes=[[3]]),
    lambda feed: value_of(some(feed), [np.float32] * 2, [None] * 2),
    lambda feed: value_of(ops.add_n([some(feed), ops.optional_none()])),
]
CASES = [*map(scenario, ACCEPTED), *(scenario(build).refuses() for build in REFUSED)]
