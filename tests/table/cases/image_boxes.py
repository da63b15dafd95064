import numpy as np

from opwright import ops
from tests.table.rows import Runs, row, sample, scenario

BOXES, SCORES = sample((300, 4), low=-0.1, high=1.1), sample(300, low=-0.5, high=1)
# Halves of the first box, a flipped copy of it, and two empty boxes.
EDGES = np.float32([[0, 0, 2, 2], [0, 0, 1, 2], [2, 2, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1], [1, 0, 2, 2]])
EDGE_SCORES = np.float32([0.5, 0.5, 0.5, 0.25, 0.25, 0.75])
ODD_SCORES = np.float32([np.nan, -np.inf, np.finfo(np.float32).min, np.inf, 0, -0.0])
OBJECTS = np.float32([[[0.1, 0.2, 0.5, 0.9], [0.6, 0.6, 0.7, 0.7], [0.3, 0.3, 0.3, 0.8]]])
NO_OBJECTS = OBJECTS[:, :0]
HALVES = BOXES[:30].astype(np.float16), SCORES[:30].astype(np.float16)


def combined(sets=1, per_class=4, total=10, iou=0.3, lowest=0.0, count=20, **attrs):
    boxes, scores = sample((2, count, sets, 4), low=-0.2, high=1.2), sample((2, count, 3), low=-0.5, high=1)
    return row("CombinedNonMaxSuppression", boxes, scores, per_class, total, iou, lowest, **attrs)


def crops(size, objects=OBJECTS, covered=0.5, **attrs):
    def successive_crops(feed):
        crop = ops.sample_distorted_bounding_box_v2(feed(size), feed(objects), feed(covered), seed=3, seed2=4, **attrs)
        return Runs(*[list(crop)] * 8)

    return scenario(successive_crops)


CASES = [
    *[row("NonMaxSuppression", BOXES, SCORES, n, iou_threshold=t) for n, t in ((500, 0.3), (5, 0.0), (200, 1.0))],
    row("NonMaxSuppression", BOXES, SCORES, 5, iou_threshold=1.5).refuses(),
    *[row("NonMaxSuppressionV2", EDGES, scores, 9, t) for scores in (EDGE_SCORES, ODD_SCORES) for t in (0.0, 0.5)],
    row("NonMaxSuppressionV2", BOXES[:0], SCORES[:0], 9, 0.5),
    row("NonMaxSuppressionV2", BOXES, SCORES, 0, 0.5),
    row("NonMaxSuppressionV2", *HALVES, 20, np.float16(0.3)),
    *[row("NonMaxSuppressionV2", BOXES, SCORES, *bad).refuses() for bad in ((-1, 0.5), (5, -0.1), ([5, 5], 0.5))],
    *[row("NonMaxSuppressionV2", bad, SCORES, 5, 0.5).refuses() for bad in (BOXES[1:], BOXES[:, 1:], SCORES)],
    *[row("NonMaxSuppressionV3", EDGES, EDGE_SCORES, 9, 0.5, lowest) for lowest in (0.25, 1.0)],
    row("NonMaxSuppressionV3", EDGES, ODD_SCORES, 9, 1.0, -np.inf),
    row("NonMaxSuppressionV3", *HALVES, 20, 0.3, 0.1),
    *[row("NonMaxSuppressionV4", EDGES, EDGE_SCORES, 9, 0.4, 0.0, pad_to_max_output_size=p) for p in (False, True)],
    *[
        row("NonMaxSuppressionV5", BOXES[:60], SCORES[:60], 70, 0.3, lowest, sigma, pad_to_max_output_size=pad)
        for lowest, sigma, pad in ((0.1, 0.0, True), (0.1, 0.5, True), (-1.0, 0.05, False), (0.0, 0.001, False))
    ],
    row("NonMaxSuppressionV5", EDGES, EDGE_SCORES, 5, 0.5, 0.0, 0.5),
    row("NonMaxSuppressionV5", *HALVES, 8, *np.float16([0.3, 0.1, 0.5])),
    row("NonMaxSuppressionV5", EDGES, EDGE_SCORES, 5, 0.5, 0.0, -0.5).refuses(),
    row("NonMaxSuppressionWithOverlaps", sample((200, 200)), SCORES[:200], 150, 1.9, -0.4),
    row("NonMaxSuppressionWithOverlaps", sample((6, 5)), EDGE_SCORES, 3, 0.5, 0.0).refuses(),
    *[combined(sets, clip_boxes=clip) for sets in (1, 3) for clip in (False, True)],
    *[combined(total=total, pad_per_class=pad) for total in (3, 50) for pad in (False, True)],
    combined(count=2, total=50, pad_per_class=True),
    combined(count=0),
    combined(lowest=2.0),
    *[combined(**bad).refuses() for bad in ({"sets": 2}, {"total": 0}, {"per_class": 0}, {"iou": 2.0})],
    *[crops(dtype([90, 120, 3])) for dtype in (np.uint8, np.int32, np.int64)],
    crops([480, 33, 1], covered=0.1, aspect_ratio_range=[0.1, 3], area_range=[0.01, 0.2], max_attempts=7),
    crops([50, 50, 3], covered=1.0, area_range=[0.001, 0.002]),
    crops([375, 500, 3], NO_OBJECTS, use_image_if_no_bounding_boxes=True),
    crops([0, 5, 3]),
    crops([50, 50, 3], NO_OBJECTS).refuses(),
    crops([50, 50, 3], OBJECTS * 2).refuses(),
    *[crops(size).refuses() for size in ([50, 50], [-1, 50, 3])],
    *[crops([50, 50, 3], **bad).refuses() for bad in ({"covered": -1.0}, {"area_range": [0, 1]}, {"max_attempts": 0})],
    *[row("StatelessSampleDistortedBoundingBox", [300, 200, 3], OBJECTS, 0.7, [seed, 2]) for seed in (1, -5)],
    row("StatelessSampleDistortedBoundingBox", [300, 200, 3], OBJECTS, 0.7, [1, 2, 3]).refuses(),
]
