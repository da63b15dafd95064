import os
from pathlib import Path

import numpy as np
import pytest

from opwright.opdefs import dtypes, errors
from opwright.storage.checkpoint import (
    CheckpointReader,
    Entry,
    load_checkpoint,
    merge_checkpoints,
    save_checkpoint,
    write_checkpoint,
)

SAVED_DTYPES = [name for name in dtypes.NAMES.values() if name not in ("resource", "variant")]


def as_tensor(tf, entry):
    dtype = tf.as_dtype(dtypes.number_of(entry.dtype or dtypes.as_dtype(entry.value.dtype)))
    return tf.constant(entry.value.view(dtype.as_numpy_dtype) if dtype.is_quantized else entry.value, dtype)


def tf_write(tf, prefix, entries):
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=[entry.name for entry in entries],
        shape_and_slices=[entry.slice_spec for entry in entries],
        tensors=[as_tensor(tf, entry) for entry in entries],
    )


def tf_read(tf, prefix, name, dtype, spec=""):
    return tf.raw_ops.RestoreV2(prefix=str(prefix), tensor_names=[name], shape_and_slices=[spec], dtypes=[dtype])[0]


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape, actual.tolist()) == (expected.dtype, expected.shape, expected.tolist())


@pytest.mark.parametrize("name", SAVED_DTYPES)
def test_every_dtype_is_stored_as_tensorflow_stores_it(tf, tmp_path, name):
    dtype = dtypes.from_name(name)
    items = [b"", b"a\0", b"\xff" * 300, b"d"] if name == "string" else [1, 0, 1, 1]
    flat = np.array(items, dtypes.storage_of(dtype))
    values = {"empty": flat[:0].reshape(2, 0), "matrix": flat.reshape(2, 2), "scalar": flat[2:3].reshape(())}
    entries = [Entry(key, value, dtype=dtype) for key, value in values.items()]
    tf_write(tf, tmp_path / "theirs", entries)
    write_checkpoint(tmp_path / "ours", entries)
    ours, theirs = (Path(f"{tmp_path / who}.data-00000-of-00001").read_bytes() for who in ("ours", "theirs"))
    assert ours == theirs
    reader = CheckpointReader(tmp_path / "theirs")
    assert reader.names == tuple(values)
    for key, value in values.items():
        assert (reader.dtype(key), reader.shape(key)) == (dtype, value.shape)
        assert_same(reader.read(key), value)
        assert tf_read(tf, tmp_path / "ours", key, dtypes.number_of(dtype)).shape == value.shape


def test_an_index_of_many_blocks_goes_both_ways(tf, tmp_path):
    values = {f"{'layer/' * 100}{number}": np.array(number) for number in range(1200)}
    save_checkpoint(tmp_path / "ours", values)
    reader = tf.train.load_checkpoint(str(tmp_path / "ours"))
    assert {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()} == values
    tf_write(tf, tmp_path / "theirs", [Entry(name[::-1], value) for name, value in values.items()])
    assert {name[::-1]: value for name, value in load_checkpoint(tmp_path / "theirs").items()} == values


@pytest.mark.parametrize("name", [b"w", b"w\0\xff"])
def test_partitioned_variables_go_both_ways(tf, tmp_path, name):
    full = np.arange(18000).reshape(9000, 2)
    bounds = [(0, 63), (63, 64), (64, 8192), (8192, 9000)]
    entries = [Entry(name, full[start:stop], f"9000 2 {start},{stop - start}:-") for start, stop in bounds]
    tf_write(tf, tmp_path / "theirs", entries)
    write_checkpoint(tmp_path / "ours", entries)
    for spec, expected in [("", full), ("9000 2 60,10:1,1", full[60:70, 1:])]:
        assert_same(CheckpointReader(tmp_path / "theirs").read(name, spec), expected)
        assert_same(tf_read(tf, tmp_path / "ours", name, tf.as_dtype(full.dtype), spec).numpy(), expected)


@pytest.mark.parametrize(
    "spec",
    ["4 2 -:-", "4  2 1,2:-", "4 2", "4 2 0,2", "4 3 -:-", "4 2 3,2:-", "4 2 0,0:-", "4 2 -1,2:-", "x", "4 2 1:-"],
)
def test_slice_specs_are_taken_or_refused_as_in_tensorflow(tf, prefix, spec):
    save_checkpoint(prefix, {"w": np.arange(8).reshape(4, 2)})
    try:
        expected = tf_read(tf, prefix, "w", tf.int64, spec).numpy()
    except tf.errors.OpError:
        with pytest.raises(errors.InvalidArgumentError):
            CheckpointReader(prefix).read("w", spec)
    else:
        assert_same(CheckpointReader(prefix).read("w", spec), expected)


def test_slices_that_leave_a_gap_are_refused_as_in_tensorflow(tf, prefix):
    write_checkpoint(prefix, [Entry("w", np.ones(2), "4 0,2")])
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf_read(tf, prefix, "w", tf.float64)
    with pytest.raises(errors.InvalidArgumentError, match="do not cover"):
        load_checkpoint(prefix)


@pytest.mark.parametrize("merger", ["ours", "theirs"])
def test_merged_shards_go_both_ways(tf, tmp_path, prefix, merger):
    parts = [str(tmp_path / "temp" / name) for name in ("a", "b", "missing")]
    tf_write(tf, parts[0], [Entry("w", np.int32([1, 2]), "3 0,2"), Entry("a", np.ones(1))])
    write_checkpoint(parts[1], [Entry("w", np.int32([3]), "3 2,1")])
    if merger == "ours":
        merge_checkpoints(parts, prefix, delete_old_dirs=True, allow_missing_files=True)
    else:
        tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=parts, destination_prefix=prefix, allow_missing_files=True)
    assert sorted(os.listdir(tmp_path)) == ["model.data-00000-of-00002", "model.data-00001-of-00002", "model.index"]
    assert {name: value.tolist() for name, value in load_checkpoint(prefix).items()} == {"a": [1], "w": [1, 2, 3]}
    assert tf_read(tf, prefix, "w", tf.int32).numpy().tolist() == [1, 2, 3]


@pytest.mark.parametrize(("names", "allow_missing"), [("ab", False), ("ac", False), ("c", True)])
def test_a_merge_that_tensorflow_refuses_is_refused_and_loses_nothing(tf, tmp_path, prefix, names, allow_missing):
    for name in "ab":
        save_checkpoint(tmp_path / name, {"w": 1})
    parts = [str(tmp_path / name) for name in names]
    with pytest.raises(errors.InvalidArgumentError):
        merge_checkpoints(parts, prefix, allow_missing_files=allow_missing)
    assert load_checkpoint(tmp_path / "a") == load_checkpoint(tmp_path / "b") == {"w": 1}
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.raw_ops.MergeV2Checkpoints(
            checkpoint_prefixes=parts, destination_prefix=prefix, allow_missing_files=allow_missing
        )


def test_the_state_of_an_iterator_does_not_keep_the_weights_from_loading(tf, prefix):
    tf.train.Checkpoint(w=tf.Variable([1.0]), rows=iter(tf.data.Dataset.range(3))).write(prefix)
    loaded = load_checkpoint(prefix)
    assert loaded["w/.ATTRIBUTES/VARIABLE_VALUE"].tolist() == [1]
    reader = CheckpointReader(prefix)
    (left_out,) = set(reader.names) - set(loaded)
    with pytest.raises(errors.UnimplementedError, match="variant"):
        reader.read(left_out)
