import numpy as np

from tests.table.rows import COMPLEX, FLOATS, bfloat16, row, sample

FLAGS = [(first, second) for first in (False, True) for second in (False, True)]
Z = sample((2, 3, 3), np.complex64)

CASES = [
    *(row("MatMul", sample((2, 3), d), sample((3, 4), d)) for d in (*FLOATS, *COMPLEX, np.int32, np.int64)),
    *(row("MatMul", Z[0], Z[1], transpose_a=a, transpose_b=b) for a, b in FLAGS),
    row("MatMul", sample((2, 0)), sample((0, 3))),
    row("MatMul", sample(3), sample((3, 2))).refuses(),
    row("MatMul", sample((2, 3)), sample((2, 3))).refuses(),
    row("MatMul", Z, Z).refuses(),
    row("SparseMatMul", sample((3, 2)), sample((3, 4)), transpose_a=True, a_is_sparse=True),
    row("SparseMatMul", sample((2, 3), bfloat16), sample((4, 3), bfloat16), transpose_b=True, b_is_sparse=True),
    *(row("BatchMatMulV2", sample((2, 1, 2, 3), d), sample((3, 3, 4), d)) for d in (*FLOATS, np.int16, np.int64)),
    *(row("BatchMatMulV2", Z, Z[::-1], adj_x=x, adj_y=y) for x, y in FLAGS),
    row("BatchMatMulV2", Z, Z[0], adj_x=True, adj_y=True),
    row("BatchMatMulV2", sample((2, 3, 0)), sample((0, 4))),
    row("BatchMatMulV2", sample((0, 3, 2)), sample((1, 2, 4))),
    row("BatchMatMulV2", sample((2, 3, 3)), sample((3, 3, 3))).refuses(),
    row("BatchMatMulV2", sample((2, 3, 4)), sample((2, 3, 4))).refuses(),
    row("BatchMatMulV2", sample(3), sample((3, 3))).refuses(),
    row("BatchMatMul", Z, Z, adj_y=True),
    row("BatchMatMul", Z, Z[:1]).refuses(),
    *(
        row("BatchMatMulV3", sample((2, 2, 3), a, -99, 99), sample((3, 2), b, -99, 99), Tout=np.int32)
        for a, b in ((np.int8, np.int8), (np.uint8, np.int8), (np.uint8, np.uint8))
    ),
    *(row("BatchMatMulV3", sample((2, 3, 2), d), sample((2, 3, 4), d), Tout=d, adj_x=True) for d in FLOATS[1:]),
]
