"""Gathers, scatters and segment reductions, on drawn shapes and indices, a few of which are out of range."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.table.harness import check_against_tensorflow
from tests.table.rows import row, sample

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
dtypes = st.sampled_from([np.float32, np.float64, np.int8, np.int32, np.uint16])
reductions = st.sampled_from(["Sum", "Prod", "Min", "Max"])


def shapes(low, high):
    return st.lists(st.sampled_from([2, 3, 1, 4, 2, 3, 0]), min_size=low, max_size=high).map(tuple)


@st.composite
def indices(draw, shape, limit):
    slack = draw(st.sampled_from([0, 0, 0, 0, 1]))
    elements = st.integers(-slack, max(limit - 1, 0) + slack)
    return draw(arrays(draw(st.sampled_from([np.int32, np.int64])), shape, elements=elements, fill=st.nothing()))


@st.composite
def nd_indices(draw, batch, sizes):
    return np.stack([draw(indices(batch, size)) for size in sizes], -1)


@seeded
@given(st.data(), shapes(1, 4), shapes(0, 2), dtypes)
def test_gather_matches_tensorflow(tf, data, shape, extra, dtype):
    axis = data.draw(st.integers(0, len(shape) - 1))
    batch_dims = data.draw(st.integers(0, axis))
    picks = data.draw(indices(shape[:batch_dims] + extra, shape[axis]))
    axis -= len(shape) * data.draw(st.booleans())
    check_against_tensorflow(tf, row("GatherV2", sample(shape, dtype), picks, axis, batch_dims=batch_dims))


@seeded
@given(st.data(), shapes(1, 3), shapes(0, 1), shapes(0, 2), st.sampled_from(["", "IGNORE"]))
def test_gather_nd_matches_tensorflow(tf, data, sizes, rest, batch, policy):
    picks = data.draw(nd_indices(batch, sizes))
    check_against_tensorflow(tf, row("GatherNd", sample(sizes + rest), picks, bad_indices_policy=policy))


@seeded
@given(st.data(), shapes(1, 3), shapes(0, 1), shapes(1, 2), dtypes)
def test_scatter_matches_tensorflow(tf, data, sizes, rest, batch, dtype):
    places, updates = data.draw(nd_indices(batch, sizes)), sample(batch + rest, dtype, -90, 90)
    name = data.draw(st.sampled_from(["Update", "Add", "Sub", "Min", "Max"]))
    check_against_tensorflow(tf, row(f"TensorScatter{name}", sample(sizes + rest, dtype), places, updates))
    check_against_tensorflow(tf, row("ScatterNd", places, updates, list(sizes + rest)))


@seeded
@given(st.data(), reductions, shapes(0, 2), shapes(0, 2), st.integers(0, 4), dtypes)
def test_unsorted_segments_match_tensorflow(tf, data, name, leading, rest, count, dtype):
    ids = data.draw(indices(leading, count))
    check_against_tensorflow(tf, row(f"UnsortedSegment{name}", sample(leading + rest, dtype, -9, 9), ids, count))


@seeded
@given(st.data(), reductions | st.just("Mean"), st.integers(0, 8), shapes(0, 2), dtypes)
def test_sorted_segments_match_tensorflow(tf, data, name, length, rest, dtype):
    ids = np.sort(data.draw(indices(length, 5)))
    check_against_tensorflow(tf, row(f"Segment{name}", sample((length, *rest), dtype, -9, 9), ids))


@seeded
@given(st.data(), st.sampled_from(["Sum", "Mean", "SqrtN"]), st.integers(0, 20), shapes(1, 3))
def test_sparse_segments_match_tensorflow(tf, data, name, length, shape):
    picks, ids = data.draw(indices(length, shape[0])), np.sort(data.draw(indices(length, 4)))
    check_against_tensorflow(tf, row(f"SparseSegment{name}", sample(shape), picks, ids))
    check_against_tensorflow(tf, row(f"SparseSegment{name}WithNumSegments", sample(shape), picks, ids, 4))
