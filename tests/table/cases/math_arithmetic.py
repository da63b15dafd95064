import numpy as np

from opwright import ops
from tests.table.rows import COMPLEX, FLOATS, NUMBERS, SIGNED, bfloat16, row, sample, scenario

EDGES = np.float32([np.nan, -np.inf, -7.5, -2, -1, -0.5, 0, 0.5, 1, 2, 3, np.inf])
INEXACT = (*FLOATS, np.complex64)
REALS = (*FLOATS, np.int8, np.int64, np.uint8, np.uint64)
DTYPES = {
    "Add": (np.float32, np.uint8),
    "AddV2": NUMBERS,
    "Sub": (*REALS, np.complex128),
    "Mul": (*REALS, np.complex64),
    "Div": (*REALS, np.complex128),
    "RealDiv": INEXACT,
    "TruncateDiv": REALS,
    "FloorDiv": REALS,
    "FloorMod": REALS,
    **dict.fromkeys(("Mod", "TruncateMod"), (np.float32, np.float64, np.int32, np.int64)),
    **dict.fromkeys(("Maximum", "Minimum"), (np.float16, bfloat16, np.int32, np.uint64)),
    **dict.fromkeys(("DivNoNan", "MulNoNan", "Xdivy"), INEXACT),
    "SquaredDifference": (*FLOATS, *COMPLEX, np.int32),
    "Atan2": FLOATS,
    "NextAfter": (np.float32, np.float64),
}
INTEGER_DIVISIONS = ("Div", "TruncateDiv", "FloorDiv", "FloorMod", "Mod", "TruncateMod")
LOWEST = np.int32(-(2**31))


def divisors(dtype):
    return np.array([2, 3, 5] if np.dtype(dtype).kind == "u" else [2, -3, 5], dtype)


def sum_of_lists(feed):
    lists = [ops.tensor_list_from_tensor(feed(sample((2, 3), high=high)), [3]) for high in (1, 2, 3)]
    return ops.tensor_list_stack(ops.add_n(lists), [3], element_dtype=np.float32)


CASES = [
    *(row(op, sample((4, 3), dtype, -9, 9), divisors(dtype)) for op, dtypes in DTYPES.items() for dtype in dtypes),
    *(row(op, EDGES[:, None], EDGES) for op in (*DTYPES, "Pow", "Xlogy", "Xlog1py")),
    *(row(op, np.float32(3), np.float32(2)) for op in (*DTYPES, "Pow", "Xlogy", "Xlog1py")),
    *(row(op, np.int32([1, 2]), [1, 0]).refuses() for op in INTEGER_DIVISIONS),
    *(row(op, np.zeros(0, np.int32), 0) for op in INTEGER_DIVISIONS),
    *(row(op, LOWEST, [-1, 1, 7, LOWEST]) for op in INTEGER_DIVISIONS),
    row("Add", ["a", "b\0"], "c"),
    row("Add", "a\0", "b\0"),
    row("AddV2", np.int8([127, -128]), np.int8([1, -1])),
    row("AddV2", sample((2, 3)), sample(2)).refuses(),
    row("Mul", sample((0, 1)), sample(3)),
    row("Mul", np.int32([2**20, 3]), 2**20),
    row("FloorDiv", np.float64(1), 0.1),
    row("FloorMod", np.float32([1e10, -1e10, -1e-10]), 3.3),
    *(row("Pow", sample((2, 3), dtype, 0.1, 3), sample(3, dtype)) for dtype in FLOATS + COMPLEX),
    *(row("Pow", sample((2, 3), dtype, -9, 9), np.array([0, 3, 11], dtype)) for dtype in SIGNED),
    *(row("Pow", EDGES, exponent) for exponent in (-1.0, 0.0, 2.0, 3.0)),
    row("Pow", EDGES[2:], [0.5]),
    row("Pow", [1, 2], -1).refuses(),
    *(row(op, sample((2, 3), dtype), sample(3, dtype, 0.5, 3)) for op in ("Xlogy", "Xlog1py") for dtype in INEXACT),
    *(row(op, np.complex64([0, 0, 1j]), np.complex64([0, 2, 1j])) for op in ("DivNoNan", "Xdivy", "Xlogy")),
    *(row("AddN", [sample(3, dtype, 0, n) for n in (1, 2, 3)]) for dtype in (*INEXACT, np.uint8)),
    row("AddN", [sample(3)]),
    scenario(sum_of_lists),
    row("AddN", [sample(())] * 3),
    row("AddN", [sample((2, 3)), sample(3)]).refuses(),
    *(row("Cross", sample((2, 3), dtype), sample((2, 3), dtype, 0, 5)) for dtype in (*FLOATS, np.int32, np.uint8)),
    row("Cross", sample(3), sample(3, low=0)),
    row("Cross", sample(2), sample(2)).refuses(),
    row("Cross", sample((2, 3)), sample(3)).refuses(),
]
