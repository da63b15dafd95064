import numpy as np

import opwright as ow
from tests.table.rows import COMPLEX, FLOATS, Typed, bfloat16, row, sample, strings

EDGES = np.float32([np.nan, -np.inf, -1, -0.0, 0, 1, np.inf])
ORDERS = ("Less", "LessEqual", "Greater", "GreaterEqual")
EQUALITIES = ("Equal", "NotEqual")
T, E = sample((2, 3)), sample((2, 3), low=5, high=9)

CASES = [
    *(row(op, EDGES[:, None].astype(d), EDGES.astype(d)) for op in ORDERS + EQUALITIES for d in (bfloat16, np.float32)),
    *(row(op, np.uint64([0, 2**63, 2**63 + 1]), np.uint64(2**63)) for op in ORDERS + EQUALITIES),
    *(row(op, strings(["a", "a\0", ""]), "a") for op in EQUALITIES),
    *(row(op, "a\0", "a") for op in EQUALITIES),
    *(row(op, np.complex64([1, 1j]), np.complex64(1j)) for op in EQUALITIES),
    *(row(op, T, sample(size), incompatible_shape_error=False) for op in EQUALITIES for size in (2, 3)),
    *(row(op, T, sample(2)).refuses() for op in ("Less", *EQUALITIES)),
    row("Equal", [True, False], True),
    row("Equal", Typed([1, 2], ow.QInt8), Typed([1, 3], ow.QInt8)),
    *(row(op, [[True], [False]], [True, False]) for op in ("LogicalAnd", "LogicalOr")),
    row("ApproximateEqual", np.float32([1, 1, 1, np.nan, np.inf]), [1.25, 1.5, 1.75, np.nan, np.inf], tolerance=0.5),
    row("ApproximateEqual", np.float64([1, 1]), [1 + 1e-6, 1 + 1e-4]),
    row("ApproximateEqual", T, 1.0).refuses(),
    *(row("Select", sample(shape, bool), T, E) for shape in ((), (2,), (2, 3))),
    *(row("Select", sample(shape, bool), T, E).refuses() for shape in ((3,), (1,), (2, 1))),
    row("Select", [True, False], sample((2, 2)), sample((2, 2), low=0)),
    row("Select", True, T, sample(3)).refuses(),
    row("Select", [True], 1.0, 2.0).refuses(),
    *(row(op, [True, False], ["a\0", "b"], ["c", ""]) for op in ("Select", "SelectV2")),
    *(row("SelectV2", sample(3, bool), sample((2, 1), d), sample((), d)) for d in (*FLOATS, np.uint8, bool)),
    row("SelectV2", False, "a", "b\0"),
    *(row("SelectV2", sample((70, 70), bool), sample((70, 70), d).T, np.full(70, np.nan, d)) for d in FLOATS),
    row("SelectV2", sample(5000, bool), np.float32(-np.inf), sample(5000)),
    row("SelectV2", [True, False], T, E).refuses(),
    *(row("ClipByValue", sample(9, d, -5, 5), d(1), d(3)) for d in (*FLOATS, np.int64, np.uint8)),
    row("ClipByValue", sample(9, COMPLEX[0], -5, 5), -1 - 2j, 1 + 3j),
    *(row("ClipByValue", T, low, high) for low in (0.5, T / 2) for high in (-0.5, -T)),
    row("ClipByValue", EDGES, -0.5, 0.5),
    row("ClipByValue", 3.0, -0.5, 0.5),
    row("ClipByValue", EDGES, np.nan, 0.5),
    row("ClipByValue", EDGES, -0.5, np.nan),
    row("ClipByValue", T, sample(3), 5.0).refuses(),
    row("ClipByValue", 1.0, 0.0, [5.0]).refuses(),
]
