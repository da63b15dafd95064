import numpy as np

from opwright import ops
from tests.table.rows import row, sample, scenario

A, B = np.int64([[0, 1], [1, 0], [1, 2], [3, 1]]), np.int64([[0, 0], [1, 2], [3, 1]])
SUM = np.int64([[0, 0], [0, 1], [1, 0], [3, 1]])  # The values at [1, 2] cancelled.


def ragged_rows(batched):
    def gradient_of_encoding(feed):
        splits = feed([0, 2, 2, 3], np.int64)
        encoded = ops.ragged_tensor_to_variant([splits], feed(sample((3, 2))), batched_input=batched)
        return ops.ragged_tensor_to_variant_gradient(encoded, splits, [3, 2], Tvalues=np.float32)

    return scenario(gradient_of_encoding)


def encoded_rows_add_up(feed):
    encoded = ops.ragged_tensor_to_variant([feed([0, 2, 3], np.int64)], feed(sample(3)), batched_input=False)
    total = ops.add_n([encoded, ops.zeros_like(encoded), encoded])
    return ops.ragged_tensor_from_variant(total, input_ragged_rank=1, output_ragged_rank=1, Tvalues=np.float32)


CASES = [
    *(row("SparseAddGrad", sample(4, dtype), A, B, SUM) for dtype in (np.float32, np.complex64, np.int64)),
    row("SparseAddGrad", sample(0), A, B[:0], SUM[:0]),
    row("SparseAddGrad", sample(3), A, B, SUM).refuses(),
    row("SparseSliceGrad", sample(2), A, [1, 1], [[0, 1], [2, 0]]),
    row("SparseSliceGrad", sample(0), A, [9, 9], SUM[:0]),
    row("SparseSliceGrad", sample(2), A, [1], [[0, 1], [2, 0]]).refuses(),
    *map(ragged_rows, (False, True)),
    scenario(encoded_rows_add_up),
    row("SparseAddGrad", sample(3), A[[0, 0, 1]], B[:0], A[[0, 0, 1]]),
    row("SparseSliceGrad", sample(2), A[[0, 2, 2]], [1, 1], [[0, 1], [0, 1]]),
    row("SparseSliceGrad", sample(1), A, [1, 1], [[0, 0]]).refuses(),
]
