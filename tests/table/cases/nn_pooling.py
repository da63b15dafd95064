import numpy as np

from opwright import ops
from tests.table.rows import FLOATS, bfloat16, row, sample, scenario
from tests.table.sliding import Pooling, whole

ONES, PAIRS = [1, 1, 1, 1], [1, 1, 2, 1]
IN_PAIRS = {"ksize": PAIRS, "strides": PAIRS, "padding": "VALID"}
IMAGES = sample((2, 5, 6, 4))
SPECIAL = np.float32([np.nan, 1, 1, np.nan, -np.inf, -np.inf, np.nan, np.nan]).reshape(1, 1, 8, 1)
MAX_OPS = ("MaxPool", "MaxPoolV2", "MaxPoolGrad", "MaxPoolGradV2", "MaxPoolGradGrad", "MaxPoolWithArgmax")
AVG_OPS = ("AvgPool", "AvgPoolGrad")
VOLUME_OPS = ("AvgPool3D", "AvgPool3DGrad", "MaxPool3D", "MaxPool3DGrad")
VOLUME = {"sizes": (3, 4, 5), "window": (2, 3, 2), "strides": (1, 2, 2)}
FORMS = [
    Pooling(padding="VALID"),
    Pooling(sizes=(9, 10), window=(9, 10), padding="VALID"),
    Pooling(sizes=(3, 12), window=(7, 9), strides=(1, 2)),
    Pooling(sizes=(4, 2), window=(5, 1), strides=(1, 1)),
    Pooling(window=(1, 1), strides=(1, 1)),
]
SPREAD = {"strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1]}


def max_pool(ksize, strides, x=IMAGES, op="MaxPool"):
    return row(op, x, ksize=ksize, strides=strides, padding="VALID")


def from_argmax(argmax, dtype=np.float32, **attrs):
    gradient = whole((2, 1, 2, 1), dtype)
    return row(
        "MaxPoolGradWithArgmax",
        whole((2, 1, 4, 1), dtype),
        gradient,
        np.int64(argmax).reshape(2, 1, -1, 1),
        **IN_PAIRS,
        **attrs,
    )


def patches(x=IMAGES, ksizes=(1, 3, 2, 1), strides=ONES, rates=ONES, padding="SAME"):
    return row("ExtractImagePatches", x, ksizes=ksizes, strides=strides, rates=rates, padding=padding)


def second_gradient_with_fed_window(feed):
    x, window = feed(sample((2, 5, 4, 3))), [feed([1, 3, 2, 1]), feed([1, 2, 1, 1])]
    pooled = ops.max_pool_v2(x, *window, padding="SAME")
    return ops.max_pool_grad_grad_v2(x, pooled, feed(sample((2, 5, 4, 3), high=3)), *window, padding="SAME")


CASES = [
    *(Pooling(dtype=dtype).row(op) for op in MAX_OPS for dtype in (*FLOATS, np.int8, np.int64, np.uint8)),
    *(Pooling(dtype=dtype).row(op) for op in AVG_OPS for dtype in FLOATS),
    *(form.row(op) for op in ("MaxPool", "MaxPoolGrad", "MaxPoolWithArgmax", *AVG_OPS) for form in FORMS),
    *(Pooling(batch=0).row(op) for op in ("MaxPool", "MaxPoolGrad", *AVG_OPS)),
    Pooling(batch=0).row("MaxPoolWithArgmax").refuses(),
    *(Pooling(sizes=(6, 3, 12), window=(1, 1, 2), strides=(3, 1, 6)).row(op) for op in VOLUME_OPS),
    *(Pooling(channels_first=True).row(op) for op in MAX_OPS[:-1] + AVG_OPS),
    *(Pooling(**VOLUME, dtype=dtype).row(op) for op in VOLUME_OPS for dtype in (np.float32, bfloat16)),
    *(Pooling(**VOLUME, padding="VALID", channels_first=True).row(op) for op in VOLUME_OPS),
    *(Pooling(padding=((2, 0), (1, 1))).row(op) for op in ("MaxPool", "MaxPoolGrad")),
    Pooling(padding=((3, 0), (0, 0))).row("MaxPool").refuses(),
    *(Pooling(window=(1_000_000_000, 2)).row(op) for op in ("MaxPool", "AvgPool")),
    *(Pooling(sizes=(2, 6), padding="VALID").row(op) for op in ("MaxPool", "AvgPool")),
    Pooling().row("MaxPoolWithArgmax", include_batch_in_index=True),
    Pooling().row("MaxPoolWithArgmax", Targmax=np.int32),
    *(row("MaxPool", SPECIAL.astype(dtype), **IN_PAIRS) for dtype in FLOATS),
    row("MaxPoolWithArgmax", SPECIAL, **IN_PAIRS),
    row("AvgPool", SPECIAL, **IN_PAIRS),
    row("MaxPoolGrad", SPECIAL, SPECIAL[:, :, :4], SPECIAL[:, :, 1:5], **IN_PAIRS),
    max_pool([1, 1, 1, 2], [1, 1, 1, 2]),
    max_pool([1, 1, 1, 2], [1, 1, 1, 2], SPECIAL.reshape(1, 1, 1, 8)),
    max_pool(ONES, [1, 1, 1, 2]),
    max_pool([1, 1, 1, 2], ONES).refuses(),
    max_pool([1, 1, 1, 3], [1, 1, 1, 3]).refuses(),
    max_pool([1, 2, 1, 2], [1, 1, 1, 2]).refuses(),
    max_pool([1, 1, 1, 2], [1, 1, 1, 2], op="AvgPool").refuses(),
    *(
        max_pool(*arguments, op=op).refuses()
        for op in ("MaxPool", "AvgPool")
        for arguments in (
            ([2, 1, 1, 1], ONES),
            (ONES, [2, 1, 1, 1]),
            ([1, 0, 1, 1], ONES),
            ([1, 7, 1, 1], ONES),
            (ONES, ONES, IMAGES[0]),
        )
    ),
    *(
        row(op, IMAGES, IMAGES, IMAGES, ksize=ONES, strides=[1, 1, 1, 2], padding="SAME").refuses()
        for op in ("MaxPoolGrad", "MaxPoolGradGrad")
    ),
    max_pool([1] * 5, [1, 1, 1, 1, 2], IMAGES[None], "MaxPool3D").refuses(),
    row("MaxPoolV2", IMAGES, [1, 2], ONES, padding="SAME").refuses(),
    row("MaxPoolGrad", IMAGES, IMAGES, IMAGES, **IN_PAIRS).refuses(),
    row("MaxPoolGradGrad", IMAGES, IMAGES[:, :, :3], IMAGES[:, :, :3], **IN_PAIRS).refuses(),
    row("AvgPoolGrad", [2, 5, 6, 4], IMAGES, **IN_PAIRS).refuses(),
    row("AvgPoolGrad", [2, 5, 6], IMAGES, **IN_PAIRS).refuses(),
    *(from_argmax([1, 1, 0, 3], dtype) for dtype in (np.float16, np.float32, np.int8)),
    from_argmax([1, 2, 4, 7], include_batch_in_index=True),
    from_argmax([1, 2]).refuses(),
    *(
        row("Dilation2D", whole((2, 5, 6, 3), dtype), whole((3, 2, 3), dtype), **SPREAD, padding=padding)
        for dtype, padding in (
            (np.float32, "SAME"),
            (np.float16, "VALID"),
            (bfloat16, "SAME"),
            (np.int32, "VALID"),
            (np.uint8, "SAME"),
        )
    ),
    row("Dilation2D", SPECIAL, sample((1, 2, 1)), strides=PAIRS, rates=ONES, padding="VALID"),
    row("Dilation2D", sample((1, 1, 1, 1)), sample((1, 2, 1)), **SPREAD, padding="SAME"),
    row("Dilation2D", IMAGES, sample((1, 2, 3)), **SPREAD, padding="SAME").refuses(),
    row("Dilation2D", IMAGES, sample((1, 2, 4)), strides=[2, 1, 1, 1], rates=ONES, padding="SAME").refuses(),
    *(patches(sample((2, 5, 6, 2), dtype)) for dtype in (*FLOATS, np.uint8, np.int64, np.complex64)),
    *(patches(**SPREAD, padding=padding) for padding in ("SAME", "VALID")),
    patches(ksizes=ONES),
    patches(IMAGES[:0]),
    patches(ksizes=[1, 6, 1, 1], padding="VALID"),
    patches(ksizes=[1, 7, 1, 1], padding="VALID").refuses(),
    patches(ksizes=[2, 1, 1, 1]).refuses(),
    patches(ksizes=[1, 0, 1, 1]).refuses(),
    patches(IMAGES[0]).refuses(),
    row("MaxPoolGradGradV2", *[sample((1, 3, 3, 2))] * 3, [1] * 4, [1] * 4, padding="SAME"),
    scenario(second_gradient_with_fed_window),
]
