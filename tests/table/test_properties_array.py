"""Random shapes and parameters of the ops that rearrange arrays, valid or not, against TensorFlow."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.table.cases.array_blocks import blocked
from tests.table.harness import check_against_tensorflow
from tests.table.rows import row

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=30)
MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
ALIGNMENTS = st.sampled_from(["LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"])
SIZES = st.sampled_from([2, 3, 1, 4, 5, 0])


def numbered(shape, start=1):
    return np.arange(start, start + math.prod(shape), dtype=np.int32).reshape(shape)


def arrays(min_rank=0, max_rank=4):
    return st.lists(SIZES, min_size=min_rank, max_size=max_rank).map(numbered)


def vectors(length, low, high):
    return st.lists(st.integers(low, high), min_size=length, max_size=length).map(np.int32)


def margins(count, high):
    return vectors(2 * count, 0, high).map(lambda values: values.reshape(count, 2))


@st.composite
def strided_slices(draw):
    count = draw(st.integers(0, 4))
    bounds = [draw(vectors(count, -5, 5)), draw(vectors(count, -6, 6))]
    bounds.append(np.int32(draw(st.lists(st.sampled_from([1, 1, 2, -1, -3]), min_size=count, max_size=count))))
    masks = {name: draw(st.just(0) | st.integers(0, 31)) for name in MASKS}
    return bounds, masks | {"ellipsis_mask": draw(st.sampled_from([0, 0, 1, 2, 4, 8, 16]))}


@seeded
@given(arrays(), strided_slices())
def test_strided_slices_their_gradients_and_updates(tf, x, spec):
    bounds, masks = spec
    answer = check_against_tensorflow(tf, row("StridedSlice", x, *bounds, **masks))
    if isinstance(answer, list):
        check_against_tensorflow(tf, row("StridedSliceGrad", np.int32(x.shape), *bounds, answer[0], **masks))
        check_against_tensorflow(tf, row("TensorStridedSliceUpdate", x, *bounds, np.asarray(-answer[0]), **masks))


@seeded
@given(arrays(), st.data())
def test_slices(tf, x, data):
    check_against_tensorflow(tf, row("Slice", x, data.draw(vectors(x.ndim, 0, 2)), data.draw(vectors(x.ndim, -1, 2))))


@seeded
@given(arrays(), st.sampled_from(["REFLECT", "SYMMETRIC"]), st.data())
def test_padding(tf, x, mode, data):
    paddings = data.draw(margins(x.ndim, 2))
    check_against_tensorflow(tf, row("PadV2", x, paddings, np.int32(-1)))
    answer = check_against_tensorflow(tf, row("MirrorPad", x, paddings, mode=mode))
    if isinstance(answer, list):
        check_against_tensorflow(tf, row("MirrorPadGrad", answer[0], paddings, mode=mode))


@seeded
@given(arrays(), st.lists(st.sampled_from([-1, 1, 2, 3, 4, 6, 0]), max_size=3).map(np.int32))
def test_reshaping(tf, x, shape):
    check_against_tensorflow(tf, row("Reshape", x, shape))


@seeded
@given(arrays(), st.lists(st.integers(-3, 3), max_size=2), st.data())
def test_squeezing_reversing_transposing_and_tiling(tf, x, axes, data):
    check_against_tensorflow(tf, row("Squeeze", x, squeeze_dims=axes))
    check_against_tensorflow(tf, row("ReverseV2", x, np.int32(axes)))
    check_against_tensorflow(tf, row("Roll", x, data.draw(vectors(len(axes), -7, 7)), np.int32(axes)))
    check_against_tensorflow(tf, row("Transpose", x, np.int32(data.draw(st.permutations(range(x.ndim))))))
    check_against_tensorflow(tf, row("Tile", x, data.draw(vectors(x.ndim, 0, 3))))


@seeded
@given(arrays(), st.integers(-3, 2), st.lists(st.integers(-1, 3), min_size=1, max_size=3))
def test_splitting_and_joining(tf, x, axis, sizes):
    check_against_tensorflow(tf, row("Split", axis, x, num_split=len(sizes)))
    check_against_tensorflow(tf, row("Pack", [x, np.asarray(-x)], axis=axis))
    pieces = check_against_tensorflow(tf, row("SplitV", x, [*sizes, -1], axis, num_split=len(sizes) + 1))
    check_against_tensorflow(tf, row("ConcatV2", pieces[::-1] if isinstance(pieces, list) else [x, x.T], axis))


@seeded
@given(arrays(2, 4), st.integers(1, 2), st.data())
def test_space_to_batch_and_back(tf, x, count, data):
    blocks, crops = data.draw(vectors(count, 1, 3)), data.draw(margins(count, 2))
    paddings = data.draw(margins(count, 2))
    for axis, size in enumerate(x.shape[1 : 1 + count]):
        paddings[axis, 1] += -(size + paddings[axis].sum()) % blocks[axis]
    answer = check_against_tensorflow(tf, blocked("SpaceToBatchND", x, blocks, paddings))
    check_against_tensorflow(tf, blocked("BatchToSpaceND", answer[0] if isinstance(answer, list) else x, blocks, crops))


@seeded
@given(vectors(4, 1, 3), st.integers(2, 3))
def test_space_to_depth_and_back(tf, sizes, block):
    x = numbered((sizes * [1, block, block, 1]).tolist())
    (deep,) = check_against_tensorflow(tf, row("SpaceToDepth", x, block_size=block))
    check_against_tensorflow(tf, row("DepthToSpace", deep, block_size=block))


@seeded
@given(arrays(2, 3), vectors(2, -3, 3).map(np.sort), vectors(2, -1, 5), ALIGNMENTS)
def test_diagonals(tf, x, k, size, align):
    check_against_tensorflow(tf, row("MatrixBandPart", x, k[0], k[1]))
    answer = check_against_tensorflow(tf, row("MatrixDiagPartV3", x, k, -1, align=align))
    if isinstance(answer, list):
        check_against_tensorflow(tf, row("MatrixSetDiagV3", x, -answer[0], k, align=align))
        for rows, columns in (x.shape[-2:], size):
            check_against_tensorflow(tf, row("MatrixDiagV3", answer[0], k, rows, columns, -1, align=align))
