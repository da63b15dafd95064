import numpy as np

from tests.table.rows import FLOATS, NUMBERS, SIGNED, row, sample

CASES = [
    *(row(op, sample((2, 3), dtype), sample(3, dtype)) for op in ("AddV2", "Sub", "Mul") for dtype in NUMBERS),
    row("Add", ["a", "b\0"], "c"),
    row("AddV2", sample((2, 3)), sample(2)).refuses(),
    *(row("FloorDiv", sample(6, dtype, -9, 9), sample(6, dtype, 1, 4)) for dtype in FLOATS + SIGNED),
    row("FloorDiv", np.float64(1), 0.1),
    row("FloorDiv", [1, 2], [1, 0]).refuses(),
]
