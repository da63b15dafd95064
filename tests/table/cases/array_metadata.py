import numpy as np

from opwright import ops
from tests.table.rows import row, sample, scenario, strings


@scenario
def flatten_by_batch_size(feed):
    x = feed(sample((2, 3, 4)))
    return ops.reshape(x, [ops.shape(x)[0], -1])


@scenario
def sizes_through_slices_and_joins(feed):
    x = feed(sample((2, 3, 4)))
    shape = ops.shape(x)
    first, second, third = ops.unpack(shape, num=3)
    head, tail = ops.split_v(shape, [1, -1], 0, num_split=2)
    swapped = ops.concat_v2([tail, head], 0)
    return [
        ops.fill(swapped, 1.0),
        ops.reshape(x, ops.pack([third, second, first])),
        ops.tile(x, shape[::-1]),
        ops.broadcast_to(1.0, ops.slice(shape, [1], [-1])),
        ops.expand_dims(ops.squeeze(head), 0),
        ops.reshape(ops.size(x), [1]),
        *ops.split(0, shape, num_split=3),
    ]


CASES = [
    flatten_by_batch_size,
    sizes_through_slices_and_joins,
    *(
        row(op, value)
        for op in ("Shape", "Size", "Rank")
        for value in (sample((2, 3)), sample((0, 2), bool), 1.0, strings(["a", "b"]))
    ),
    row("Shape", sample((2, 3)), out_type=np.int64),
    row("Size", sample((2, 3)), out_type=np.int64),
    row("ShapeN", [sample((2, 3)), sample(()), sample(0)]),
    row("ShapeN", [strings(["a"])], out_type=np.int64),
    *(
        row(op, np.array(first, dtype), np.array(second, dtype))
        for op in ("BroadcastArgs", "BroadcastGradientArgs")
        for first, second, dtype in (
            ([2, 1, 3], [4, 1], np.int32),
            ([1, 3], [1, 3], np.int32),
            ([1, 3], [3], np.int64),
            ([1, 1, 2], [1, 3, 1], np.int32),
            ([], [], np.int32),
            ([-1, 2], [1, 2], np.int32),
            ([], [1], np.int32),
            ([0, 1], [1, 0], np.int64),
        )
    ),
    *(row(op, [2, 3], [2]).refuses() for op in ("BroadcastArgs", "BroadcastGradientArgs")),
    row("BroadcastArgs", [[2]], [2]).refuses(),
    row("ConcatOffset", 1, [[2, 3, 4], [2, 0, 4], [2, 5, 4]]),
    row("ConcatOffset", -2, [np.int64([2, 3]), np.int64([4, 3])]),
    row("ConcatOffset", 0, [[2, 3], [2, 4]]).refuses(),
    row("ConcatOffset", 0, [[2, 3], [2]]).refuses(),
    row("ConcatOffset", 2, [[2, 3], [2, 3]]).refuses(),
]
