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
    *(
        row("CTCBeamSearchDecoder", sample((12, 3, 5)), [12, 7, 2], beam_width=w, top_paths=n, merge_repeated=m)
        for w, n, m in ((1, 1, True), (3, 3, False), (10, 4, True), (100, 9, False))
    ),
    row("CTCBeamSearchDecoder", sample((40, 4, 3), np.float64, -4, 4), [40] * 4, beam_width=6, top_paths=6).within(
        1e-6, 0, because="TensorFlow adds probabilities in float32"
    ),
    row("CTCBeamSearchDecoder", sample((2, 2, 3)), [0, 2], beam_width=2, top_paths=1),
    row("CTCBeamSearchDecoder", sample((2, 2, 3)), [0, 2], beam_width=2, top_paths=2).refuses(),
    row("CTCBeamSearchDecoder", sample((2, 2, 3)), [2, 2], beam_width=2, top_paths=3).refuses(),
    row("CTCBeamSearchDecoder", sample((2, 2, 3)), [2, 3], beam_width=2, top_paths=1).refuses(),
]
