import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import bfloat16, row, sample, scenario, strings

X = sample((2, 3))
TEXT = strings(["a\0", ""])
DTYPES = (np.float32, bfloat16, np.uint8, np.complex64, bool)


@scenario
def zeros_like_a_list(feed):
    items = ops.tensor_list_from_tensor(feed(X), [3])
    return ops.tensor_list_stack(ops.zeros_like(items), [3], element_dtype=np.float32)


CASES = [
    zeros_like_a_list,
    *(row("Fill", [2, 3], np.ones((), dtype)) for dtype in DTYPES),
    *(row("Fill", dims, 1.5) for dims in ([], [0, 2], np.int64([2]), 2)),
    row("Fill", [2], [1.5]),
    row("Fill", [2], b"a\0"),
    *(row("Fill", dims, 1.5).refuses() for dims in ([-1], [[2]])),
    row("Fill", [2], [1.0, 2.0]).refuses(),
    *(row("Empty", [2, 3], dtype=dtype, init=True) for dtype in (np.float32, np.int64, np.bool_, ow.String)),
    row("Empty", [0], dtype=np.float32),
    *(row("Empty", shape, dtype=np.float32).refuses() for shape in ([-1], 2)),
    *(row(op, sample((2, 1), dtype)) for op in ("ZerosLike", "OnesLike") for dtype in DTYPES),
    row("ZerosLike", [np.nan, np.inf]),
    row("ZerosLike", TEXT),
    row("OnesLike", 3),
    *(row("BroadcastTo", sample((2, 1)), shape) for shape in ([2, 1], [2, 3], np.int64([2, 2, 2]), [2, 0])),
    row("BroadcastTo", b"a\0", [2]),
    row("BroadcastTo", 1.0, []),
    *(row("BroadcastTo", X, shape).refuses() for shape in ([3], [2, 1], [4, 3], [-1, 3], [0, 3], [[2, 3]])),
    *(row("Tile", X, multiples) for multiples in ([1, 1], [2, 3], np.int64([1, 2]), [0, 2])),
    row("Tile", TEXT, [2]),
    row("Tile", sample((2, 0, 1), bfloat16), [2, 2, 2]),
    row("Tile", 1.0, []),
    *(row("Tile", X, multiples).refuses() for multiples in ([2], [1, 1, 1], [1, -1], 2)),
    *(row("OneHot", [[0, 2, -1], [3, 1, 9]], 4, 5.0, -1.0, axis=axis) for axis in (-1, 0, 1, 2)),
    *(row("OneHot", np.array([1, 100], dtype), 400, True, False) for dtype in (np.uint8, np.int8, np.int64)),
    row("OneHot", np.int64([2**32 + 1]), 2, bfloat16(1), bfloat16(0)),
    row("OneHot", 1, 3, b"on\0", b"off"),
    row("OneHot", [1], 0, 1, 0),
    row("OneHot", [1], -1, 1, 0).refuses(),
    row("OneHot", [1], [2], 1, 0).refuses(),
    row("OneHot", [1], 2, [1], 0).refuses(),
    *(row("OneHot", [1], 2, 1, 0, axis=axis).refuses() for axis in (2, -2)),
]
