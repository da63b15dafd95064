import numpy as np

from tests.table.rows import bfloat16, row, sample, strings

X, Y = sample((2, 6)), sample((2, 6), high=9)
TEXT = strings([["a\0", "b"], ["", "d"]])

CASES = [
    *(row("Pack", [X, Y, X], axis=axis) for axis in (0, 1, 2, -1, -3)),
    *(
        row("Pack", [sample((), dtype), sample((), dtype, high=9)])
        for dtype in (np.int32, bfloat16, bool, np.complex64)
    ),
    row("Pack", [X]),
    row("Pack", [sample((0, 2)), sample((0, 2))]),
    row("Pack", [b"a\0", b""]),
    row("Pack", [TEXT, TEXT], axis=1),
    *(row("Pack", [X, Y], axis=axis).refuses() for axis in (3, -4)),
    row("Pack", [X, X.T]).refuses(),
    row("Unpack", X, num=2),
    row("Unpack", X, num=6, axis=-1),
    row("Unpack", [4, 5], num=2),
    row("Unpack", TEXT[0], num=2),
    row("Unpack", sample((2, 0)), num=2),
    row("Unpack", X, num=3).refuses(),
    row("Unpack", X, num=2, axis=2).refuses(),
    row("Unpack", 1.0, num=1).refuses(),
    *(row("ConcatV2", [X, Y], axis) for axis in (0, -1, np.int64(1), [1])),
    *(row("ConcatV2", [sample(2, dtype), sample(3, dtype)], 0) for dtype in (np.int32, bfloat16, bool, np.uint64)),
    row("ConcatV2", [X, sample((0, 6)), Y], 0),
    row("ConcatV2", [TEXT, TEXT], 1),
    *(row("ConcatV2", [X, Y], axis).refuses() for axis in (2, -3, [0, 1])),
    *(row("ConcatV2", [X, sample(shape)], 0).refuses() for shape in ((2, 5), 6, (0, 5), ())),
    row("ConcatV2", [1.0, 2.0], 0).refuses(),
    row("Concat", 1, [X, Y]),
    row("Concat", 0, [X, X.T]).refuses(),
    *(row("Split", axis, X, num_split=count) for axis, count in ((0, 1), (0, 2), (-1, 3))),
    row("Split", 0, sample((0, 2)), num_split=3),
    row("Split", 1, TEXT, num_split=2),
    *(row("Split", axis, X, num_split=count).refuses() for axis, count in ((1, 4), (2, 1), ([0], 2))),
    *(row("SplitV", X, sizes, -1, num_split=3) for sizes in ([1, 2, 3], [0, -1, 2], np.int64([6, 0, -1]))),
    row("SplitV", X, [2], [0], num_split=1),
    row("SplitV", X, [-1], 0, num_split=1).refuses(),
    row("SplitV", TEXT, np.int8([1, 1]), 0, num_split=2),
    *(
        row("SplitV", X, sizes, 1, num_split=2).refuses()
        for sizes in ([1, 2], [-1, -1], [7, -1], [8, -2], [1, 2, 3], [[3, 3]])
    ),
]
