"""Non-maximum suppression. Each choice depends on those before it, so it runs on the host."""

from collections.abc import Callable

import numpy as np

from opwright.backends.arrays import Array, require, require_rank, scalar
from opwright.backends.registry import host_kernel

LIMITS = {
    "CombinedNonMaxSuppression": "Equal scores are taken by class and then by box; TensorFlow's order is arbitrary.",
}

_BLOCK = 128  # Candidates that are compared with each other at once.

# How much each of the candidates (columns) overlaps each of the chosen (rows), both given as indices.
_Overlap = Callable[[Array, Array], Array]


def _intersection_over_union(boxes: Array) -> _Overlap:
    corners = boxes.T.astype(np.float32, order="C")
    low, high = np.minimum(corners[:2], corners[2:]), np.maximum(corners[:2], corners[2:])
    sides = high - low
    areas = sides[0] * sides[1]

    def overlap(chosen: Array, candidates: Array) -> Array:
        shared = np.minimum(high.take(chosen, 1)[:, :, None], high.take(candidates, 1)[:, None])
        shared -= np.maximum(low.take(chosen, 1)[:, :, None], low.take(candidates, 1)[:, None])
        np.maximum(shared, 0, out=shared)
        intersection = shared[0] * shared[1]
        # Two empty boxes give NaN, which exceeds no threshold.
        return intersection / (areas[chosen][:, None] + areas[candidates] - intersection)

    return overlap


def _select(overlap: _Overlap, scores: Array, limit: int, threshold: float, score_threshold: float) -> Array:
    """The indices of the best boxes that overlap no better chosen one by more than `threshold`."""
    order = (-scores).argsort(kind="stable")[: np.count_nonzero(scores > score_threshold)]
    chosen: list[int] = []
    for start in range(0, len(order), _BLOCK):
        if len(chosen) >= limit:
            break
        block = order[start : start + _BLOCK]
        if chosen:
            block = block[~(overlap(np.array(chosen), block) > threshold).any(0)]
        # Sets of candidates are the bits of integers, which makes each choice a few integer operations.
        suppresses = np.packbits(overlap(block, block) > threshold, 1, "little")
        indices, remaining = block.tolist(), (1 << len(block)) - 1
        while remaining:
            best = (remaining & -remaining).bit_length() - 1
            chosen.append(indices[best])
            remaining &= ~(int.from_bytes(suppresses[best], "little") | 1 << best)
    return np.array(chosen[:limit], np.int32)


def _select_softly(
    overlap: _Overlap, scores: Array, limit: int, sigma: float, score_threshold: float
) -> tuple[Array, Array]:
    """Each choice lowers the scores of the boxes that it overlaps. Gives the indices and their final scores."""
    candidates = np.flatnonzero(scores > score_threshold)
    current = scores[candidates]
    chosen: list[int] = []
    final = []
    while len(candidates) and len(chosen) < limit:
        # A negative score rises as it decays, but keeps its place in TensorFlow's queue.
        best = np.minimum(current, scores[candidates]).argmax()
        chosen.append(candidates[best])
        final.append(current[best])
        similarity = np.fmax(overlap(candidates[best, None], candidates)[0], 0)
        current = current * np.exp(-0.5 / sigma * similarity * similarity).astype(scores.dtype)
        if scores.dtype == np.float32:  # TensorFlow flushes subnormal numbers, which then fail a threshold of 0.
            current[abs(current) < np.finfo(np.float32).tiny] = 0
        remains = current > score_threshold
        remains[best] = False
        candidates, current = candidates[remains], current[remains]
    return np.array(chosen, np.int32), np.array(final, scores.dtype)


def _limit(max_output_size: Array) -> int:
    limit: int = scalar(max_output_size, "max_output_size")
    require(limit >= 0, "max_output_size must not be negative, got {}", limit)
    return limit


def _iou_threshold(iou_threshold: Array) -> float:
    threshold: float = scalar(iou_threshold, "iou_threshold")
    require(0 <= threshold <= 1, "iou_threshold must be in [0, 1], got {}", threshold)
    return threshold


def _scored_boxes(boxes: Array, scores: Array) -> _Overlap:
    require(boxes.shape[1:] == (4,), "boxes must have shape [count, 4], got {}", list(boxes.shape))
    require(scores.shape == boxes.shape[:1], "scores must have shape [{}], got {}", len(boxes), list(scores.shape))
    return _intersection_over_union(boxes)


def _padded(values: Array, size: int) -> Array:
    padded = np.zeros(size, values.dtype)
    padded[: len(values)] = values
    return padded


@host_kernel("NonMaxSuppression")
def suppress_by_attr(boxes: Array, scores: Array, max_output_size: Array, *, iou_threshold: float) -> Array:
    return suppress(boxes, scores, max_output_size, np.float32(iou_threshold))


@host_kernel("NonMaxSuppressionV2", "NonMaxSuppressionV3")
def suppress(
    boxes: Array, scores: Array, max_output_size: Array, iou_threshold: Array, score_threshold: Array | None = None
) -> Array:
    lowest = np.finfo(scores.dtype).min if score_threshold is None else scalar(score_threshold, "score_threshold")
    return _select(_scored_boxes(boxes, scores), scores, _limit(max_output_size), _iou_threshold(iou_threshold), lowest)


@host_kernel("NonMaxSuppressionV4")
def suppress_and_pad(
    boxes: Array, scores: Array, size: Array, iou: Array, score_threshold: Array, *, pad_to_max_output_size: bool
) -> tuple[Array, int]:
    chosen = suppress(boxes, scores, size, iou, score_threshold)
    return _padded(chosen, size.item()) if pad_to_max_output_size else chosen, len(chosen)


@host_kernel("NonMaxSuppressionV5")
def suppress_softly(
    boxes: Array,
    scores: Array,
    max_output_size: Array,
    iou_threshold: Array,
    score_threshold: Array,
    soft_nms_sigma: Array,
    *,
    pad_to_max_output_size: bool,
) -> tuple[Array, Array, int]:
    overlap, limit, threshold = _scored_boxes(boxes, scores), _limit(max_output_size), _iou_threshold(iou_threshold)
    lowest, sigma = scalar(score_threshold, "score_threshold"), scalar(soft_nms_sigma, "soft_nms_sigma")
    require(sigma >= 0, "soft_nms_sigma must not be negative, got {}", sigma)
    if sigma:
        chosen, final = _select_softly(overlap, scores, limit, sigma, lowest)
    else:
        chosen = _select(overlap, scores, limit, threshold, lowest)
        final = scores[chosen]
    size = limit if pad_to_max_output_size else len(chosen)
    return _padded(chosen, size), _padded(final, size), len(chosen)


@host_kernel("NonMaxSuppressionWithOverlaps")
def suppress_by_overlaps(
    overlaps: Array, scores: Array, max_output_size: Array, overlap_threshold: Array, score_threshold: Array
) -> Array:
    require_rank(scores, 1, "scores")
    square = [len(scores)] * 2
    require(list(overlaps.shape) == square, "overlaps must have shape {}, got {}", square, list(overlaps.shape))
    thresholds = scalar(overlap_threshold, "overlap_threshold"), scalar(score_threshold, "score_threshold")
    return _select(lambda chosen, rest: overlaps[rest, chosen[:, None]], scores, _limit(max_output_size), *thresholds)


@host_kernel("CombinedNonMaxSuppression")
def suppress_by_class(
    boxes: Array,
    scores: Array,
    max_output_size_per_class: Array,
    max_total_size: Array,
    iou_threshold: Array,
    score_threshold: Array,
    *,
    pad_per_class: bool,
    clip_boxes: bool,
) -> tuple[Array, Array, Array, Array]:
    require_rank(scores, 3, "scores")
    batch, count, classes = scores.shape
    shapes = [batch, count, 1, 4], [batch, count, classes, 4]
    require(list(boxes.shape) in shapes, "boxes must have shape {} or {}, got {}", *shapes, list(boxes.shape))
    per_class = scalar(max_output_size_per_class, "max_output_size_per_class")
    total = scalar(max_total_size, "max_total_size")
    require(min(per_class, total) > 0, "the sizes per class and in all must be positive, got {}, {}", per_class, total)
    threshold, lowest = _iou_threshold(iou_threshold), scalar(score_threshold, "score_threshold")
    size = min(total, per_class * classes) if pad_per_class else total
    best_boxes = np.zeros((batch, size, 4), np.float32)
    best_scores, best_classes = np.zeros((2, batch, size), np.float32)
    found = np.zeros(batch, np.int32)
    is_shared = boxes.shape[2] == 1
    for image in range(batch):
        is_chosen = np.zeros((classes, count), bool)
        shared = _intersection_over_union(boxes[image, :, 0]) if is_shared else None
        for label in np.flatnonzero((scores[image] > lowest).any(0)):
            overlap = shared or _intersection_over_union(boxes[image, :, label])
            is_chosen[label, _select(overlap, scores[image, :, label], min(per_class, size), threshold, lowest)] = True
        labels, indices = is_chosen.nonzero()
        best = (-scores[image, indices, labels]).argsort(kind="stable")[:size]
        labels, indices, found[image] = labels[best], indices[best], len(best)
        best_boxes[image, : len(best)] = boxes[image, indices, 0 if is_shared else labels]
        best_scores[image, : len(best)] = scores[image, indices, labels]
        best_classes[image, : len(best)] = labels
    return best_boxes.clip(0, 1) if clip_boxes else best_boxes, best_scores, best_classes, found
