"""Resizing, cropping, suppression and JPEG decoding against TensorFlow."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.table.cases.image_resampling import ALIGNMENTS, FILTERS, RESIZES
from tests.table.harness import Refusal, check_against_tensorflow
from tests.table.pictures import jpeg
from tests.table.rows import row, sample

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
sizes = st.tuples(st.integers(1, 40), st.integers(1, 40))
images = st.builds(lambda n, size, depth: sample((n, *size, depth)), st.integers(1, 2), sizes, st.integers(1, 4))
alignments = st.sampled_from(ALIGNMENTS)
# Tenths put many samples on, or within a rounding error of, a pixel's edge.
tenths = st.integers(-3, 13).map(lambda n: n / 10)
boxes = st.lists(st.tuples(*[tenths] * 4), min_size=1, max_size=12).map(np.float32)
scales = st.tuples(*[st.integers(1, 30).map(lambda n: n / 10)] * 2)


def agrees(tf, case):
    assert not isinstance(check_against_tensorflow(tf, case), Refusal)


@seeded
@given(st.sampled_from(RESIZES), images, sizes, alignments)
def test_resizing_reads_the_same_pixels(tf, op, images, size, alignment):
    agrees(tf, row(op, images, size, **alignment))


@seeded
@given(images, sizes, st.booleans())
def test_area_resizing_averages_the_same_pixels(tf, images, size, align_corners):
    agrees(tf, row("ResizeArea", images, size, align_corners=align_corners))


@seeded
@given(st.sampled_from(RESIZES), images, sizes, alignments)
def test_resizing_gradients_reach_the_same_pixels(tf, op, grads, size, alignment):
    original = size if op == "ResizeNearestNeighbor" else sample((len(grads), *size, grads.shape[3]))
    agrees(tf, row(f"{op}Grad", grads / 8, original, **alignment))


@seeded
@given(images, sizes, scales, st.tuples(tenths, tenths), st.sampled_from(FILTERS), st.booleans())
def test_filters_weigh_the_same_pixels(tf, images, size, scale, shift, name, antialias):
    agrees(tf, row("ScaleAndTranslate", images, size, scale, shift, kernel_type=name, antialias=antialias))


@seeded
@given(images, boxes, sizes, st.sampled_from(["bilinear", "nearest"]))
def test_crops_read_and_extrapolate_the_same_pixels(tf, images, boxes, size, method):
    owners = np.arange(len(boxes), dtype=np.int32) % len(images)
    agrees(tf, row("CropAndResize", images, boxes, owners, size, method=method, extrapolation_value=7.0))


@seeded
@given(
    images,
    st.tuples(*[tenths] * 8),
    sizes,
    st.sampled_from(["NEAREST", "BILINEAR"]),
    st.sampled_from(["CONSTANT", "NEAREST", "REFLECT", "WRAP"]),
)
def test_projective_transforms_read_the_same_pixels(tf, images, entries, size, interpolation, fill_mode):
    transform = np.float32([entries]) * np.float32([3, -3, 10, -3, 3, 10, 0.125, 0.125])
    attrs = {"interpolation": interpolation, "fill_mode": fill_mode}
    agrees(tf, row("ImageProjectiveTransformV3", images, transform, size, 7.0, **attrs))


@seeded
@given(st.integers(0, 400), st.integers(0, 300), st.integers(0, 10), tenths)
def test_suppression_breaks_ties_alike(tf, count, limit, iou_tenths, lowest):
    boxes, scores = sample((count, 4), low=0, high=8).round(), sample(count, low=0, high=1).round(1)
    agrees(tf, row("NonMaxSuppressionV3", boxes, scores, limit, iou_tenths / 10, lowest))


@seeded
@given(st.integers(0, 60), st.integers(0, 60), tenths, st.sampled_from([0.1, 0.5, 2.0]))
def test_soft_suppression_decays_scores_alike(tf, count, limit, lowest, sigma):
    agrees(tf, row("NonMaxSuppressionV5", sample((count, 4)), sample(count), limit, 0.5, lowest, sigma))


@seeded
@given(sizes, st.sampled_from(["4:4:4", "4:2:2", "4:2:0"]), st.sampled_from([1, 2, 4, 8]), st.booleans(), st.data())
def test_jpeg_crops_have_the_same_pixels(tf, size, subsampling, ratio, fancy_upscaling, data):
    height, width = (-(-length // ratio) for length in size)
    top, left = data.draw(st.integers(0, height - 1)), data.draw(st.integers(0, width - 1))
    window = [top, left, data.draw(st.integers(1, height - top)), data.draw(st.integers(1, width - left))]
    contents = jpeg(size=size, subsampling=subsampling)
    agrees(tf, row("DecodeAndCropJpeg", contents, window, ratio=ratio, fancy_upscaling=fancy_upscaling))
