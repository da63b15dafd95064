import numpy as np

from tests.table.rows import row, sample, strings


def sequences(dense):
    """The positive items, as a sparse tensor."""
    return np.argwhere(dense > 0), dense[dense > 0], np.int64(dense.shape)


GUESS, TRUTH = sequences(sample((9, 7), np.int32, 0, 3)), sequences(sample((10, 3), np.int32, -2, 2))
NONE = sequences(np.zeros((9, 0), np.int32))
PLACES = np.int64([[0, 0], [0, 1]])

CASES = [
    *(row("EditDistance", *a, *b, normalize=n) for a, b in ((GUESS, TRUTH), (TRUTH, GUESS)) for n in (False, True)),
    row("EditDistance", *NONE, *GUESS),
    row("EditDistance", *GUESS, *NONE),
    row("EditDistance", *sequences(sample((2, 3, 4), np.int64)), *sequences(sample((2, 3, 5), np.int64))),
    row("EditDistance", PLACES, strings(["a", "b\0"]), [1, 2], PLACES, strings(["a", "b"]), [1, 2]),
    row("EditDistance", *GUESS, *sequences(sample((2, 3, 5), np.int32))).refuses(),
]
