import numpy as np

from tests.table.rows import INTEGERS, row, sample

SOME = (np.int8, np.int64, np.uint16, np.uint64)
BITS = np.int64([0, 1, -1, 77, -100, -(2**63), 2**40 + 3])
DISTANCES = np.int64([[0], [1], [7], [8], [31], [63], [64], [100], [-1]])

CASES = [
    *(
        row(op, BITS.astype(d)[:, None], BITS.astype(d))
        for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")
        for d in SOME
    ),
    *(row("Invert", BITS.astype(dtype)) for dtype in SOME),
    *(row(op, BITS.astype(d), DISTANCES.astype(d)) for op in ("LeftShift", "RightShift") for d in INTEGERS),
    *(row("PopulationCount", BITS.astype(dtype)) for dtype in INTEGERS),
    row("PopulationCount", -1),
    row("PopulationCount", np.zeros((0, 2), np.int32)),
    row("LeftShift", 1, 40),
    row("BitwiseAnd", sample(2, np.int32), sample(3, np.int32)).refuses(),
]
