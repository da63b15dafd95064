import numpy as np

from tests.table.rows import bfloat16, row, sample, strings

X = sample((3, 4))

CASES = [
    *(
        row("Roll", X, shift, axis)
        for shift, axis in ((1, 0), (-5, -1), ([1, 2], [0, 1]), ([1, 2], [1, -1]), (np.int64([3]), [0]), ([], []))
    ),
    row("Roll", sample(5, bfloat16), 2, 0),
    row("Roll", strings(["a\0", "b", ""]), 1, 0),
    row("Roll", sample((0, 2)), [1, 1], [0, 1]),
    *(row("Roll", X, shift, axis).refuses() for shift, axis in ((1, 2), (1, -3), ([1, 1], [0]), ([[1]], [[0]]))),
    row("Roll", 1.0, 1, 0).refuses(),
]
