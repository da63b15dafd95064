import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from opwright.opdefs import dtypes, errors
from opwright.storage import checkpoint_reader
from opwright.storage.checkpoint import (
    CheckpointReader,
    Entry,
    load_checkpoint,
    merge_checkpoints,
    save_checkpoint,
    write_checkpoint,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)
shapes = hnp.array_shapes(min_dims=0, min_side=0, max_side=4)
numeric_dtypes = st.sampled_from(["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16"])
arrays = hnp.arrays(numeric_dtypes, shapes) | hnp.arrays(object, shapes, elements=st.binary(max_size=200))


@seeded
@given(st.dictionaries(st.text(min_size=1).filter(lambda name: name[0] != "\0"), arrays, max_size=5))
def test_what_is_saved_is_loaded_as_arrays_that_the_caller_owns(tmp_path_factory, values):
    prefix = tmp_path_factory.getbasetemp() / "round-trip" / "model"
    save_checkpoint(prefix, values)
    loaded = load_checkpoint(prefix)
    assert loaded.keys() == values.keys()
    for name, array in loaded.items():
        np.testing.assert_array_equal(array, values[name], strict=True)
        assert array.flags.owndata and array.flags.writeable


@st.composite
def ranges(draw, size):
    start = draw(st.integers(0, size - 1))
    return slice(start, draw(st.integers(start + 1, size)))


@seeded
@given(st.integers(2, 6), st.integers(2, 6), st.booleans(), st.data())
def test_any_slice_is_read_from_any_partition(tmp_path_factory, height, width, as_strings, data):
    def spec(*index):
        return f"{height} {width} " + ":".join(f"{part.start},{part.stop - part.start}" for part in index)

    full = np.arange(height * width).reshape(height, width)
    full = full.astype("S").astype(object) if as_strings else full
    row, column = data.draw(st.integers(1, height)), data.draw(st.integers(1, width))
    tiles = [(r, c) for r in (slice(0, row), slice(row, height)) for c in (slice(0, column), slice(column, width))]
    prefix = tmp_path_factory.getbasetemp() / "partitions" / "model"
    write_checkpoint(prefix, [Entry("w", full[tile], spec(*tile)) for tile in tiles if full[tile].size])
    wanted = data.draw(ranges(height)), data.draw(ranges(width))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint_reader, "_CHUNK_BYTES", 40)
        np.testing.assert_array_equal(CheckpointReader(prefix).read("w", spec(*wanted)), full[wanted], strict=True)
        np.testing.assert_array_equal(load_checkpoint(prefix)["w"], full, strict=True)


class QuantizedTensor:
    dtype = dtypes.QInt8

    def __array__(self, dtype=None, copy=None):
        return np.int8([1])


def test_values_may_be_anything_array_like(prefix):
    values = {
        "step": 3,
        "text": ["é", "a\0"],
        "bytes": b"\xff\0",
        "fixed": np.array([b"ab"]),
        "variable": np.array(["ab"], "T"),
        "swapped": np.array([1, 2], ">i4"),
        "transposed": np.arange(4).reshape(2, 2).T,
        "strided": np.arange(4)[::2],
        "quantized": QuantizedTensor(),
    }
    save_checkpoint(prefix, values)
    assert {name: array.tolist() for name, array in load_checkpoint(prefix).items()} == {
        "step": 3,
        "text": ["é".encode(), b"a\0"],
        "bytes": b"\xff\0",
        "fixed": [b"ab"],
        "variable": [b"ab"],
        "swapped": [1, 2],
        "transposed": [[0, 2], [1, 3]],
        "strided": [0, 2],
        "quantized": [1],
    }
    assert CheckpointReader(prefix).dtype("quantized") is dtypes.QInt8


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ([1.0], TypeError, "mapping"),
        ({1: 1.0}, TypeError, "name"),
        ({"": 1.0}, ValueError, "empty"),
        ({"w": None}, TypeError, "'w'.*NoneType"),
        ({"w": np.datetime64("2000")}, TypeError, "'w'.*datetime"),
        ({"w": [[1], [2, 3]]}, ValueError, "'w'"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_any_file_is_made(prefix, tmp_path, values, error, message):
    with pytest.raises(error, match=message):
        save_checkpoint(prefix, values)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("path", "hint"),
    [
        ("variables/variables.index", "give the prefix .*variables$"),
        ("variables/variables.data-00000-of-00001", "give the prefix .*variables$"),
        ("variables", "folder.*variables/variables$"),
        ("", "folder.*variables/variables$"),
        ("other", r"other\.index does not exist"),
    ],
)
def test_a_mistaken_prefix_gets_the_right_one(tmp_path, path, hint):
    save_checkpoint(tmp_path / "variables" / "variables", {"w": 1})
    with pytest.raises(errors.NotFoundError, match=hint):
        load_checkpoint(tmp_path / path)


@pytest.mark.parametrize("name", ["", "model.index"])
def test_saving_to_a_folder_or_an_index_is_refused(tmp_path, name):
    with pytest.raises(errors.InvalidArgumentError, match=r"prefix .*model$"):
        save_checkpoint(tmp_path / name, {"w": 1})


def test_a_missing_tensor_gets_the_nearest_name(prefix):
    save_checkpoint(prefix, {"dense/kernel": 1})
    with pytest.raises(errors.NotFoundError, match="'dense/kernel'"):
        CheckpointReader(prefix).read("dense/kernal")


@pytest.mark.parametrize("specs", [[""], ["2048 2048 -:0,1024", "2048 2048 -:1024,1024"]])
def test_weights_are_read_straight_into_their_array(prefix, specs):
    write_checkpoint(prefix, [Entry("w", np.ones((2048, 2048 // len(specs))), spec) for spec in specs])
    tracemalloc.start()
    try:
        size = load_checkpoint(prefix)["w"].nbytes
        assert tracemalloc.get_traced_memory()[1] < 1.3 * size
    finally:
        tracemalloc.stop()


def test_the_file_policy_sees_every_file_and_can_forbid_one(tmp_path, states_during):
    seen, prefix = [], tmp_path / "model"

    def save_and_merge():
        write_checkpoint(prefix, [Entry("a", np.ones(1))], seen.append)
        write_checkpoint(tmp_path / "part", [Entry("b", np.ones(1))], seen.append)
        merge_checkpoints([tmp_path / "part"], prefix, open_path=seen.append)

    def forbid_shards(path):
        if ".data-" in path:
            raise errors.PermissionDeniedError(path)

    made = {name for state in states_during(tmp_path, save_and_merge) for name in state}
    assert made and made <= {Path(path).name for path in seen}
    with pytest.raises(errors.PermissionDeniedError):
        CheckpointReader(prefix, forbid_shards).read("b")
    with pytest.raises(errors.PermissionDeniedError):
        write_checkpoint(prefix, [], forbid_shards)
    assert list(load_checkpoint(prefix)) == ["b"]
