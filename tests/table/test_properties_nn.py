"""Convolution and pooling, in every form, against TensorFlow."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.table.harness import Refusal, check_against_tensorflow
from tests.table.sliding import Convolution, Pooling

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
named_paddings = st.sampled_from(["SAME", "VALID"])


def per_axis(rank, low, high):
    return st.tuples(*[st.integers(low, high)] * rank)


@st.composite
def convolutions(draw):
    rank = draw(st.sampled_from([2, 2, 3]))
    window, dilations = draw(per_axis(rank, 1, 4)), draw(st.just((1,) * rank) | per_axis(rank, 1, 3))
    padding = draw(named_paddings | st.tuples(*[per_axis(2, 0, 4)] * 2) if rank == 2 else named_paddings)
    least = [
        1 if padding == "SAME" else (length - 1) * step + 1 for length, step in zip(window, dilations, strict=True)
    ]
    return Convolution(
        sizes=tuple(size + draw(st.integers(0, 13 if rank == 2 else 4)) for size in least),
        window=window,
        strides=draw(st.just((1,) * rank) | per_axis(rank, 1, 3)),
        dilations=dilations,
        padding=padding,
        batch=draw(st.integers(1, 2)),
        depth=draw(st.integers(1, 3)),
        outputs=draw(st.integers(1, 3)),
        groups=draw(st.integers(1, 3)),
        is_depthwise=rank == 2 and draw(st.booleans()),
        channels_first=draw(st.booleans()),
    )


@st.composite
def pooling_rows(draw):
    op = draw(
        st.sampled_from(
            [
                "AvgPool",
                "AvgPoolGrad",
                "AvgPool3D",
                "AvgPool3DGrad",
                "MaxPool",
                "MaxPoolV2",
                "MaxPoolGrad",
                "MaxPoolGradV2",
                "MaxPoolGradGrad",
                "MaxPool3D",
                "MaxPool3DGrad",
                "MaxPoolWithArgmax",
            ]
        )
    )
    rank = 3 if "3D" in op else 2
    window = draw(per_axis(rank, 1, 4 if rank == 3 else 9))
    explicit = st.tuples(*[per_axis(2, 0, length - 1) for length in window])
    padding = draw(named_paddings | explicit if op in ("MaxPool", "MaxPoolGrad") else named_paddings)
    return Pooling(
        sizes=tuple((1 if padding == "SAME" else length) + draw(st.integers(0, 8)) for length in window),
        window=window,
        strides=draw(per_axis(rank, 1, 4)),
        padding=padding,
        batch=draw(st.integers(1, 2)),
        channels=draw(st.integers(1, 3)),
        channels_first=op != "MaxPoolWithArgmax" and draw(st.booleans()),
        dtype=draw(st.sampled_from([np.float32, np.int32])) if op.startswith("Max") and rank == 2 else np.float32,
    ).row(op)


@seeded
@given(convolutions())
def test_convolution_and_its_gradients_match(tf, convolution):
    for case in convolution.rows():
        assert not isinstance(check_against_tensorflow(tf, case), Refusal)


@settings(seeded, max_examples=120)
@given(pooling_rows())
def test_pooling_and_its_gradients_match(tf, case):
    assert not isinstance(check_against_tensorflow(tf, case), Refusal)
