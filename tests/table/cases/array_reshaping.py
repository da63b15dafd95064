import numpy as np

import opwright as ow
from tests.table.rows import bfloat16, row, sample, strings

X = sample((2, 3, 4))
TEXT = strings([["a\0", "b", ""], ["c", "d", "e"]])

CASES = [
    *(row("Reshape", X, shape) for shape in ([4, 6], [-1], [3, -1, 2], np.int64([24, 1]), 24)),
    *(row("Reshape", X, shape).refuses() for shape in ([5, 5], [-2, 12], [-1, -1], [5, -1], [0, -1], [[24]])),
    *(row("Reshape", sample((0, 6)), shape) for shape in ([0, -1, 2], [-1, 5], [0, -1, 4], [7, 0])),
    row("Reshape", [7], []),
    row("Reshape", TEXT, [3, 2]),
    row("Reshape", b"a\0", [1, 1]),
    *(row("ExpandDims", X, dim) for dim in (0, 3, -1, -4, [1], np.int64(2))),
    *(row("ExpandDims", X, dim).refuses() for dim in (4, -5, [0, 1])),
    row("ExpandDims", "a", 0),
    *(row("Squeeze", sample((1, 2, 1)), squeeze_dims=dims) for dims in ([], [0], [-1, 0], [2, -1])),
    *(row("Squeeze", sample((1, 2, 1)), squeeze_dims=dims).refuses() for dims in ([1], [3], [-4])),
    row("Squeeze", [[b"a\0"]]),
    row("Squeeze", 1.0),
    *(row("Transpose", X, perm) for perm in ([0, 1, 2], [2, 0, 1], [-1, 1, 0], np.int64([1, 0, 2]))),
    *(row("Transpose", X, perm).refuses() for perm in ([0, 1], [0, 1, 1], [0, 1, 3], [0, 1, -4], [[0, 1, 2]])),
    row("Transpose", TEXT, [1, 0]),
    row("Transpose", 1.0, []),
    *(row("ConjugateTranspose", sample((2, 3), dtype), [1, 0]) for dtype in (np.complex64, np.complex128, bfloat16)),
    row("ConjugateTranspose", sample((1, 3), np.complex64), [0, 1]),
    *(row("InvertPermutation", x) for x in ([3, 4, 0, 2, 1], np.int64([1, 0]), [])),
    *(row("InvertPermutation", x).refuses() for x in ([0, 0], [0, 2], [0, -1], [[0]])),
    *(row("Bitcast", X, type=dtype) for dtype in (np.int32, np.uint8, np.uint16, np.float32, ow.QInt8)),
    row("Bitcast", sample((3, 4), np.uint8, 0, 255), type=np.int32),
    row("Bitcast", sample(2), type=np.complex64),
    row("Bitcast", sample(2, bfloat16), type=np.uint16),
    row("Bitcast", 1.0, type=np.uint8),
    row("Bitcast", sample((0, 2)), type=np.int64),
    row("Bitcast", sample((4, 3), np.uint8), type=np.int32).refuses(),
    row("Bitcast", 1.0, type=np.float64).refuses(),
]
