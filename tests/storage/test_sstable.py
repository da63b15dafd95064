import contextlib
import io
import struct

import cramjam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright.opdefs import errors
from opwright.storage import sstable
from opwright.storage.encoding import checksum_bytes, encode_varints

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def stored(block, compression):
    block += bytes([compression])
    return block + checksum_bytes(block)


def table_file(top_block, compression=0, before=b""):
    footer = encode_varints(0, 0, len(before), len(top_block)).ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57)
    return io.BytesIO(before + stored(top_block, compression) + footer)


def snappy_table(rows):
    block = bytes(cramjam.snappy.compress_raw(rows + struct.pack("<II", 0, 1)))
    location = encode_varints(0, len(block))
    top_block = encode_varints(0, 1, len(location)) + b"z" + location + struct.pack("<II", 0, 1)
    return table_file(top_block, before=stored(block, 1))


@seeded
@given(st.dictionaries(st.binary(), st.binary(max_size=300)))
def test_a_table_round_trips(table):
    assert sstable.read_table(io.BytesIO(sstable.encode_table(table)), "index") == table


def test_snappy_blocks_and_shared_key_prefixes_are_read():
    table = snappy_table(b"\0\3\1abc1" + b"\2\1\1d2")
    assert sstable.read_table(table, "index") == {b"abc": b"1", b"abd": b"2"}


@seeded
@given(st.binary(max_size=30), st.sampled_from([b"", bytes(4)]), st.integers(0, 2))
def test_any_block_gives_only_our_errors(rows, restarts, compression):
    with contextlib.suppress(errors.DataLossError, errors.ResourceExhaustedError):
        assert sstable.read_table(table_file(rows + restarts, compression), "index") == {}


def test_a_snappy_block_cannot_claim_more_than_the_limit():
    with pytest.raises(errors.ResourceExhaustedError, match="64 MiB"):
        sstable.read_table(table_file(encode_varints(2**31), 1), "index")


def test_repeated_key_prefixes_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(sstable, "MAX_TABLE_BYTES", 10_000)
    repeats = b"".join(encode_varints(1000, 1, 0) + bytes([last]) for last in range(20))
    with pytest.raises(errors.ResourceExhaustedError, match="expands"):
        sstable.read_table(snappy_table(encode_varints(0, 1000, 0) + bytes(1000) + repeats), "index")
