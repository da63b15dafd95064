import numpy as np

from tests.table.rows import row, sample
from tests.table.sliding import whole

LOGITS, LENGTHS = sample((9, 3, 3)), [9, 0, 6]

CASES = [
    *(
        row("CTCGreedyDecoder", LOGITS, LENGTHS, merge_repeated=merge, blank_index=blank)
        for merge in (True, False)
        for blank in (-1, 0, -2)
    ),
    row("CTCGreedyDecoder", whole((9, 3, 4), np.float64), LENGTHS),
    row("CTCGreedyDecoder", LOGITS, [0, -1, 0]),
    row("CTCGreedyDecoder", [[[1, np.nan, 0], [0, np.nan, 1]], [[np.nan, 2, 0], [0, 2, 1]]], [2, 2]),
    row("CTCGreedyDecoder", LOGITS, [10, 0, 0]).refuses(),
    row("CTCGreedyDecoder", LOGITS, [1, 1]).refuses(),
    row("CTCGreedyDecoder", LOGITS, LENGTHS, blank_index=3).refuses(),
    row("CTCGreedyDecoder", LOGITS[:0], [0, 0, 0]).refuses(),
    row("CTCGreedyDecoder", LOGITS[0], LENGTHS).refuses(),
]
