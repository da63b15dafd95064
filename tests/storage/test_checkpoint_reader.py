"""Damaged checkpoints, and ones that claim too much."""

import contextlib
import io
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright.opdefs import errors, protos
from opwright.storage import sstable
from opwright.storage.checkpoint import CheckpointReader, Entry, load_checkpoint, write_checkpoint
from opwright.storage.checkpoint_index import Index

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
INDEX, SHARD = ".index", ".data-00000-of-00001"
ENTRIES = [
    Entry("bias", np.float32([1, 2])),
    Entry("kernel", np.int16([[1], [3]]), "2 2 -:0,1"),
    Entry("kernel", np.int16([[2], [4]]), "2 2 -:1,1"),
    Entry("words", np.array([b"a", b"bc"], object)),
]
VALUES = {"bias": [1, 2], "kernel": [[1, 2], [3, 4]], "words": [b"a", b"bc"]}


@pytest.fixture
def saved(prefix):
    write_checkpoint(prefix, ENTRIES)
    return prefix


@pytest.mark.parametrize("suffix", [INDEX, SHARD])
def test_any_changed_byte_or_cut_is_noticed_or_harmless(saved, suffix):
    path = Path(saved + suffix)
    whole = path.read_bytes()
    for position in range(len(whole)):
        path.write_bytes(whole[:position])
        with pytest.raises(errors.DataLossError, match=path.name):
            load_checkpoint(saved)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x81]) + whole[position + 1 :])
        try:
            loaded = load_checkpoint(saved)
        except errors.DataLossError as error:
            assert path.name in str(error)
        else:
            assert suffix == INDEX and {name: array.tolist() for name, array in loaded.items()} == VALUES


@pytest.mark.parametrize("suffix", [INDEX, SHARD])
def test_a_missing_file_and_a_git_lfs_pointer_are_named(saved, suffix):
    Path(saved + suffix).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n")
    with pytest.raises(errors.DataLossError, match=f"{suffix} is a Git LFS pointer"):
        load_checkpoint(saved)
    os.unlink(saved + suffix)
    with pytest.raises(errors.NotFoundError, match=suffix):
        load_checkpoint(saved)


def test_a_pipe_in_place_of_a_shard_does_not_block(saved):
    os.unlink(saved + SHARD)
    os.mkfifo(saved + SHARD)
    with pytest.raises(errors.FailedPreconditionError, match="not a regular file"):
        load_checkpoint(saved)


def shape(*sizes):
    return {"dim": [{"size": size} for size in sizes]}


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"shape": shape(2**40), "size": 2**42}, errors.ResourceExhaustedError, "limit"),
        ({"shape": shape(0, 2**62, 2**62)}, errors.ResourceExhaustedError, "limit"),
        ({"shape": shape(*[1] * 65), "size": 4}, errors.ResourceExhaustedError, "limit"),
        ({"shape": shape(2), "slices": [{}] * 20_000}, errors.ResourceExhaustedError, "limit"),
        ({"shape": shape(2**35), "size": 2**37}, errors.DataLossError, "cut short"),
        ({"shape": shape(2**35), "size": 8}, errors.DataLossError, "claims 8 bytes"),
        ({"shape": shape(2**30), "size": 8, "dtype": 7}, errors.DataLossError, "claims 8 bytes"),
        ({"shape": shape(-1), "size": 4}, errors.DataLossError, "shape"),
        ({"size": 4, "offset": -1}, errors.DataLossError, "outside"),
        ({"size": 4, "shard_id": 1}, errors.DataLossError, "outside"),
        ({"shape": shape(2), "slices": [{"extent": [{}]}]}, errors.DataLossError, "no entry"),
        ({"shape": shape(2), "slices": [{"extent": [{"length": 3}]}]}, errors.DataLossError, "does not fit"),
        (
            {"shape": shape(2), "slices": [{"extent": [e]} for e in ({}, {"length": 1})]},
            errors.DataLossError,
            "overlap",
        ),
        ({"dtype": 99}, errors.UnimplementedError, "dtype"),
    ],
)
def test_a_false_claim_is_refused(saved, fields, error, message):
    Path(saved + INDEX).write_bytes(Index(1, {b"w": protos.BundleEntryProto(**{"dtype": 1, **fields})}).encode())
    with pytest.raises(error, match=message):
        load_checkpoint(saved)


def test_entries_cannot_multiply_the_bytes_of_a_shard(saved):
    entry = Index.read(saved, None).entries[b"bias"]
    Path(saved + INDEX).write_bytes(Index(1, {b"a": entry, b"b": entry}).encode())
    with pytest.raises(errors.DataLossError, match="same bytes"):
        CheckpointReader(saved)


@pytest.mark.parametrize("header", [{"endianness": "BIG"}, {"version": {"min_consumer": 2}}])
def test_another_byte_order_or_a_newer_format_is_refused(saved, header):
    Path(saved + INDEX).write_bytes(sstable.encode_table({b"": protos.serialize(protos.BundleHeaderProto(**header))}))
    with pytest.raises(errors.UnimplementedError):
        CheckpointReader(saved)


@seeded
@given(st.data())
def test_damage_under_a_valid_checksum_gives_only_our_errors(tmp_path_factory, data):
    prefix = str(tmp_path_factory.getbasetemp() / "forged")
    write_checkpoint(prefix, ENTRIES)
    table = sstable.read_table(io.BytesIO(Path(prefix + INDEX).read_bytes()), "index")
    key = data.draw(st.sampled_from(sorted(table)))
    position = data.draw(st.integers(0, len(table[key]) - 1))
    table[key] = table[key][:position] + data.draw(st.binary(max_size=2)) + table[key][position + 1 :]
    Path(prefix + INDEX).write_bytes(sstable.encode_table(table))
    with contextlib.suppress(errors.OpError):
        assert load_checkpoint(prefix).keys() <= VALUES.keys()
