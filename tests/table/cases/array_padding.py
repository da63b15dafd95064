import numpy as np

from tests.table.rows import bfloat16, row, sample, strings

X = sample((2, 3))
TEXT = strings(["a\0", "b"])
NO_PADDINGS = np.zeros((0, 2), np.int32)

CASES = [
    *(row("Pad", sample((2, 3), dtype), [[1, 0], [2, 3]]) for dtype in (np.float32, bfloat16, bool, np.complex64)),
    row("Pad", X, np.int64([[0, 0], [0, 0]])),
    row("Pad", sample((0, 2)), [[1, 1], [0, 1]]),
    row("Pad", TEXT, [[1, 1]]),
    row("Pad", 1.0, NO_PADDINGS),
    *(row("Pad", X, paddings).refuses() for paddings in ([[1, 1]], [[0, 0], [-1, 1]], [1, 1], [[1], [1]])),
    row("PadV2", X, [[1, 0], [2, 3]], -np.inf),
    row("PadV2", TEXT, [[1, 2]], b"z\0"),
    row("PadV2", X, [[1, 0], [2, 3]], [1.0]).refuses(),
    row("MirrorPad", X, [[1, 1], [2, 2]], mode="REFLECT"),
    row("MirrorPad", X, np.int64([[2, 0], [1, 3]]), mode="SYMMETRIC"),
    row("MirrorPad", TEXT, [[1, 1]], mode="REFLECT"),
    row("MirrorPad", sample((0, 2), np.int32), [[0, 0], [1, 1]], mode="SYMMETRIC"),
    row("MirrorPad", 1.0, NO_PADDINGS, mode="REFLECT"),
    row("MirrorPad", X, [[2, 0], [0, 0]], mode="REFLECT").refuses(),
    row("MirrorPad", X, [[0, 0], [0, 4]], mode="SYMMETRIC").refuses(),
    row("MirrorPad", X, [[0, 0], [0, -1]], mode="SYMMETRIC").refuses(),
    *(row("MirrorPadGrad", sample((4, 7)), [[1, 1], [2, 2]], mode=mode) for mode in ("REFLECT", "SYMMETRIC")),
    row("MirrorPadGrad", sample(6, np.int32), [[3, 0]], mode="SYMMETRIC"),
    row("MirrorPadGrad", sample(6), [[3, 0]], mode="REFLECT").refuses(),
    row("MirrorPadGrad", sample(2), [[2, 2]], mode="SYMMETRIC").refuses(),
]
