import numpy as np

from tests.table.rows import row, sample, strings

A, B = sample((2, 2, 4), np.int32, -2, 3), sample((2, 2, 3), np.int32, -2, 3)
SPARSE = (np.int64([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 2]]), np.int32([2, 2, 1, -1]), np.int64([2, 2, 3]))
OTHER = (SPARSE[0][1:], np.int32([3, 1, 0]), SPARSE[2])
WORDS = strings([["b", "a\0", "a"], ["", "c", "c"]])

CASES = [
    *(
        case
        for name in ("a-b", "b-a", "intersection", "union")
        for case in (
            row("DenseToDenseSetOperation", A, B, set_operation=name),
            row("DenseToDenseSetOperation", WORDS, WORDS[:, 1:2], set_operation=name),
            row("DenseToDenseSetOperation", np.uint8(A[0]), np.uint8(A[0, :, :0]), set_operation=name),
            row("DenseToSparseSetOperation", A, *SPARSE, set_operation=name),
            row("SparseToSparseSetOperation", *SPARSE, *OTHER, set_operation=name),
        )
    ),
    row("DenseToDenseSetOperation", A[:0], B[:0], set_operation="union"),
    row("DenseToDenseSetOperation", A, B, set_operation="UNION"),
    row("DenseToDenseSetOperation", A, B, set_operation="xor").refuses(),
    row("DenseToDenseSetOperation", A, B[:1], set_operation="union").refuses(),
    row("DenseToDenseSetOperation", [1], [1], set_operation="union").refuses(),
    row("SetSize", *SPARSE),
    row("SetSize", SPARSE[0][::-1], *SPARSE[1:]).refuses(),
]
