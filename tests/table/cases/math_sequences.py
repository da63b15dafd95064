import numpy as np

from tests.table.rows import FLOATS, row, sample

WIDE = (np.float32, np.float64)

CASES = [
    *(row("Range", dtype(1), 11, 3) for dtype in (*FLOATS, np.int32, np.int64)),
    *(row("Range", dtype(0), limit, 0.1) for dtype in FLOATS for limit in (0.3, 0.7, 1.0)),
    row("Range", np.float32(1), 1000.0, 0.1),
    row("Range", 5, -5, -2),
    row("Range", 3, 3, -1),
    row("Range", [0], [3], [1]),
    row("Range", np.int64(2**62), 2**62 + 3, 1),
    row("Range", -(2**30), 2**30 - 1, 2**29),
    row("Range", 0, 5, 0).refuses(),
    row("Range", 5, 0, 1).refuses(),
    row("Range", 0.0, 5.0, -1.0).refuses(),
    row("Range", 0.0, np.nan, 1.0).refuses(),
    row("Range", 0.0, np.inf, 1.0).refuses(),
    row("Range", [0, 1], 5, 1).refuses(),
    *(row("LinSpace", dtype(1), -0.3, count) for dtype in WIDE for count in (1, 2, 7)),
    row("LinSpace", 0.0, 1.0, 0).refuses(),
    row("LinSpace", [0.0], 1.0, 3).refuses(),
    *(row("Bucketize", sample((3, 4), d, -3, 3), boundaries=[-1, 0, 0, 1.5]) for d in (*WIDE, np.int32, np.int64)),
    *(row("Bucketize", np.array([0.1, 0.7, np.nan, np.inf, -np.inf], d), boundaries=[0.1, 0.7]) for d in WIDE),
    row("Bucketize", np.int64([2**25 - 1, 2**25 - 3]), boundaries=[2.0**25]),
    row("Bucketize", 1.0, boundaries=[]),
    row("Bucketize", [1.0], boundaries=[2.0, 1.0]).refuses(),
    *(row("HistogramFixedWidth", sample((5, 9), d, -9, 12), [1, 8], 5) for d in (*WIDE, np.int32, np.int64)),
    row("HistogramFixedWidth", np.float32([-np.inf, 0, 1, 2, 5, np.inf]), [0, 5], 5, dtype=np.int64),
    row("HistogramFixedWidth", np.arange(11, dtype=np.float32) / 10, [0, 1], 10),
    row("HistogramFixedWidth", sample(0), [0, 1], 3),
    row("HistogramFixedWidth", np.float32([np.nan]), [0, 1], 3).refuses(),
    row("HistogramFixedWidth", sample(3), [1, 1], 3).refuses(),
    row("HistogramFixedWidth", sample(3), [0, 1, 2], 3).refuses(),
    row("HistogramFixedWidth", sample(3), [0, 1], 0).refuses(),
]
