import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright.opdefs import errors
from opwright.storage.encoding import checksum_bytes
from opwright.storage.tfrecord import read_records, write_records

COMPRESSIONS = ["", "GZIP", "ZLIB"]
RECORDS = [b"first", b"", b"\xff" * 20]
each_compression = pytest.mark.parametrize("compression", COMPRESSIONS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rows.tfrecord"


@each_compression
def test_records_go_both_ways_with_tensorflow(tf, path, compression):
    records = [*RECORDS, bytes(2**20), np.random.default_rng(0).bytes(200_000)]
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)
    assert list(read_records(path, compression)) == records
    write_records(path, iter(records), compression)
    assert list(tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator()) == records


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.binary(max_size=300)), st.sampled_from(COMPRESSIONS), st.integers(0, 3))
def test_records_round_trip_and_files_can_be_concatenated(tmp_path_factory, records, compression, copies):
    path = tmp_path_factory.getbasetemp() / "round-trip.tfrecord"
    write_records(path, records, compression)
    path.write_bytes(path.read_bytes() * copies)
    assert list(read_records(path, compression)) == records * copies


@each_compression
def test_no_changed_byte_gives_a_wrong_record(path, compression):
    write_records(path, RECORDS, compression)
    whole = path.read_bytes()
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x81]) + whole[position + 1 :])
        try:
            records = list(read_records(path, compression))
        except errors.DataLossError as error:
            assert path.name in str(error)
        else:
            assert compression and records == RECORDS


@each_compression
def test_a_file_cut_inside_a_record_is_noticed(path, compression):
    write_records(path, RECORDS[:1], compression)
    whole = path.read_bytes()
    for size in range(1, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(errors.DataLossError, match=path.name):
            list(read_records(path, compression))


def test_records_before_the_damage_are_given(path):
    write_records(path, RECORDS)
    path.write_bytes(path.read_bytes()[:-1])
    records = read_records(path)
    assert [next(records), next(records)] == RECORDS[:2]
    with pytest.raises(errors.DataLossError, match=r"record 2.*cut short"):
        next(records)


@pytest.mark.parametrize(("written", "read"), [(a, b) for a in COMPRESSIONS for b in COMPRESSIONS if a != b])
def test_the_wrong_compression_gets_the_right_one(path, written, read):
    write_records(path, RECORDS, written)
    with pytest.raises(errors.DataLossError, match=f"looks like '{written}'"):
        next(read_records(path, read))


def test_a_record_cannot_claim_more_than_the_limit(path):
    length = (2**30 + 1).to_bytes(8, "little")
    path.write_bytes(length + checksum_bytes(length))
    with pytest.raises(errors.ResourceExhaustedError, match="1 GiB"):
        next(read_records(path))


def test_other_mistakes_are_named(path):
    with pytest.raises(errors.NotFoundError, match=path.name):
        next(read_records(path))
    with pytest.raises(errors.InvalidArgumentError, match="GZIP"):
        next(read_records(path, "zip"))
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(errors.DataLossError, match="Git LFS"):
        next(read_records(path))


def test_a_failed_write_leaves_the_earlier_file(path):
    write_records(path, RECORDS)
    with pytest.raises(TypeError, match="bytes"):
        write_records(path, [b"good", "bad"])
    assert list(read_records(path)) == RECORDS
