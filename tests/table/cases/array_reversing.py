import numpy as np

from tests.table.rows import bfloat16, row, sample, strings

X = sample((2, 3, 4))
TEXT = strings([["a\0", "b"], ["", "d"]])

CASES = [
    row("Reverse", X, [True, False, True]),
    row("Reverse", TEXT, [False, True]),
    row("Reverse", 1.0, []),
    row("Reverse", X, [True]).refuses(),
    *(row("ReverseV2", X, axis) for axis in ([], [1], [-1, 0], np.int64([2]))),
    row("ReverseV2", TEXT, [0]),
    row("ReverseV2", 1.0, []),
    row("ReverseV2", 1.0, [0]).refuses(),
    row("ReverseV2", sample((0, 2)), [1]),
    *(row("ReverseV2", X, axis).refuses() for axis in ([3], [-4], [2, -1], 0)),
    row("ReverseSequence", X, [3, 2], seq_dim=1),
    row("ReverseSequence", sample((2, 3, 4), bfloat16), np.int64([0, 1, 2, 2]), seq_dim=0, batch_dim=2),
    row("ReverseSequence", TEXT, [2, 1], seq_dim=1),
    row("ReverseSequence", sample((2, 0)), [0, 0], seq_dim=1),
    *(row("ReverseSequence", X, lengths, seq_dim=1).refuses() for lengths in ([4, 1], [-1, 1], [1], [[1, 1]])),
    *(row("ReverseSequence", X, [1, 1], seq_dim=axis).refuses() for axis in (0, 3, -1)),
]
