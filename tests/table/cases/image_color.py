import itertools

import numpy as np

from tests.table.rows import FLOATS, row, sample

COLORS = sample((2, 4, 5, 3), low=0, high=1)
TIES = np.float32(list(itertools.product([-0.5, 0, 0.5, 1, 200], repeat=3))).reshape(5, 25, 3)
ADJUSTMENTS = {"AdjustHue": (0.3, -0.9, 2.25), "AdjustSaturation": (0.4, 3.0, -1.0), "AdjustContrastv2": (0.4, -2.0)}

CASES = [
    *[row(op, COLORS.astype(dtype)) for op in ("RGBToHSV", "HSVToRGB") for dtype in FLOATS],
    *[row(op, images) for op in ("RGBToHSV", "HSVToRGB") for images in (TIES, COLORS[0, 0, 0], COLORS[:0])],
    *[row(op, images).refuses() for op in ("RGBToHSV", "HSVToRGB") for images in (COLORS[..., :2], np.float32(1))],
    *[row(op, images, x) for op, xs in ADJUSTMENTS.items() for x in xs for images in (COLORS, TIES.clip(-1, 2))],
    *[row(op, COLORS[:, :0], 0.5) for op in ADJUSTMENTS],
    *[row(op, COLORS[0, 0], 0.5).refuses() for op in ADJUSTMENTS],
    *[row(op, COLORS, [0.5, 0.5]).refuses() for op in ADJUSTMENTS],
    *[row(op, COLORS[..., :2], 0.5).refuses() for op in ("AdjustHue", "AdjustSaturation")],
    row("AdjustContrastv2", sample((2, 2, 30, 40, 5)), 1.5),
]
