"""Decoding for connectionist temporal classification."""

import numpy as np

from opwright.backends.arrays import Array, normalize_axis, require, require_rank
from opwright.backends.registry import host_kernel
from opwright.opdefs.errors import FailedPreconditionError


@host_kernel("CTCGreedyDecoder")
def ctc_greedy_decoder(
    logits: Array, lengths: Array, *, merge_repeated: bool, blank_index: int
) -> tuple[Array, Array, list[int], Array]:
    require_rank(logits, 3, "inputs")
    require(logits.size, "inputs must not be empty, got shape {}", list(logits.shape))
    require_rank(lengths, 1, "sequence_length")
    times, batch, classes = logits.shape
    if len(lengths) != batch:
        raise FailedPreconditionError(f"sequence_length must have {batch} entries, got {len(lengths)}")
    if lengths.max() > times:
        raise FailedPreconditionError(f"sequence_length must be at most {times}, got {lengths.max()}")
    blank = normalize_axis(blank_index, classes, "blank_index")
    logits = logits.swapaxes(0, 1)
    # NaN wins only as the first class.
    best = np.where(np.isnan(logits[..., 0]), 0, np.fmax(logits, -np.inf).argmax(2))
    is_live = np.arange(times) < lengths[:, None]
    scores = np.take_along_axis(logits, best[..., None], 2)[..., 0]
    is_emitted = is_live & (best != blank)
    if merge_repeated:
        is_emitted[:, 1:] &= best[:, 1:] != best[:, :-1]
    counts = is_emitted.cumsum(1)
    indices = np.stack([is_emitted.nonzero()[0], counts[is_emitted] - 1], 1)
    return indices, best[is_emitted], [batch, counts.max()], np.where(is_live, -scores, 0).sum(1, keepdims=True)
