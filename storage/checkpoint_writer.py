"""Writing a checkpoint from arrays, and merging several into one."""

import contextlib
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from opwright.opdefs import dtypes, protos
from opwright.opdefs.dtypes import ScalarType
from opwright.opdefs.errors import InvalidArgumentError, NotFoundError, PermissionDeniedError, UnimplementedError
from opwright.opdefs.protos import Message, StrPath
from opwright.opdefs.tensor_protos import encode_shape
from opwright.storage.checkpoint_commit import commit, create, duplicate, remove_shards
from opwright.storage.checkpoint_index import Index, index_path, is_tensor_key, key_of, name_of, shard_path
from opwright.storage.checkpoint_reader import require_within_limits
from opwright.storage.checkpoint_values import encode_value
from opwright.storage.files import OpenPath, open_for_reading, permitted
from opwright.storage.slices import Slice


class Entry(NamedTuple):
    """A tensor to save, or with a spec such as `"4 5 0,2:-"` a part of one. Strings are object arrays of bytes."""

    name: str | bytes
    value: NDArray[Any]
    slice_spec: str | bytes = ""
    dtype: ScalarType | None = None  # tells quantized values from the integers that hold them


def write_checkpoint(prefix: StrPath, entries: Iterable[Entry], open_path: OpenPath | None = None) -> None:
    index = Index(1, {})
    values = [_add_to_index(index, Entry(*entry)) for entry in entries]

    def write_shard(paths: list[str]) -> None:
        with create(paths[0]) as file:
            for value, record in values:
                data, record.crc32c = encode_value(value)
                record.offset, record.size = file.tell(), len(data)
                file.write(data)

    commit(os.fspath(prefix), index, write_shard, open_path)


def _add_to_index(index: Index, entry: Entry) -> tuple[NDArray[Any], Message]:
    """Gives the array to store, and the record that will locate it."""
    key, value = key_of(entry.name), entry.value
    label = f"the tensor {name_of(key)!r}"
    if not is_tensor_key(key):
        raise InvalidArgumentError(f"a tensor's name cannot be empty or start with NUL, got {name_of(key)!r}")
    dtype = _stored_dtype(entry, label)
    part = Slice.parse(name_of(key_of(entry.slice_spec))) if entry.slice_spec else Slice.whole(value.shape)
    if part.shape != value.shape:
        raise InvalidArgumentError(f"{label} has the shape {list(value.shape)}, but its slice has {list(part.shape)}")
    record = _new_record(dtype, value.shape)
    if not part.is_whole:
        listing = _new_record(dtype, part.full_shape)
        part.to_proto(listing.slices.add())
        _insert(index, key, listing)
    _insert(index, key if part.is_whole else part.key(key), record)
    require_within_limits(label, part.full_shape, dtype, len(index.entries[key].slices))
    return value, record


def _stored_dtype(entry: Entry, label: str) -> ScalarType:
    held = entry.value.dtype
    try:
        dtype = entry.dtype or dtypes.as_dtype(held)
    except TypeError:
        raise TypeError(f"{label} has the dtype {held}, which a checkpoint cannot hold") from None
    if dtype in dtypes.HANDLES:
        raise UnimplementedError(f"{label} is a {dtypes.name_of(dtype)}, which cannot be saved")
    if held != dtypes.storage_of(dtype):
        raise TypeError(f"{label} must be held as {dtypes.storage_of(dtype)}, got {held}")
    for item in entry.value.flat if dtype is dtypes.String else ():
        if not isinstance(item, bytes):
            raise TypeError(f"{label} must hold numbers or strings, got {type(item).__name__}")
    return dtype


def _new_record(dtype: ScalarType, shape: tuple[int, ...]) -> Message:
    record = protos.BundleEntryProto(dtype=dtypes.number_of(dtype))
    encode_shape(shape, record.shape)
    return record


def _insert(index: Index, key: bytes, record: Message) -> None:
    """Only the lists of a partitioned tensor's slices may come more than once."""
    earlier: Message = index.entries.setdefault(key, record)
    if earlier is record:
        return
    name = name_of(key if is_tensor_key(key) else key[1:].partition(b"\x00\x01")[0])
    if not (earlier.slices and record.slices):
        raise InvalidArgumentError(f"the tensor {name!r}, or one slice of it, is saved twice")
    if (earlier.dtype, earlier.shape) != (record.dtype, record.shape):
        raise InvalidArgumentError(f"the slices of the tensor {name!r} disagree on its dtype or shape")
    earlier.slices.extend(record.slices)


def merge_checkpoints(
    prefixes: Iterable[StrPath],
    destination: StrPath,
    delete_old_dirs: bool = True,
    allow_missing_files: bool = False,
    open_path: OpenPath | None = None,
) -> None:
    """Move checkpoints into one, as its shards. They are removed only once it is whole."""
    sources = _read_sources(prefixes, allow_missing_files, open_path)
    merged = Index(0, {})
    shard_numbers: dict[str, int] = {}
    for prefix, index in sources:
        for key, record in index.entries.items():
            if not record.slices:
                path = shard_path(prefix, record.shard_id, index.shard_count)
                record.shard_id = shard_numbers.setdefault(path, len(shard_numbers))
            _insert(merged, key, record)
    for path in shard_numbers:
        with open_for_reading(path, open_path):
            pass

    def link_shards(paths: list[str]) -> None:
        for source, number in shard_numbers.items():
            duplicate(permitted(source, open_path), paths[number])

    merged.shard_count = len(shard_numbers)
    commit(os.fspath(destination), merged, link_shards, open_path)
    merged_index = permitted(index_path(os.fspath(destination)), open_path)
    for prefix, _ in sources:
        source_index = permitted(index_path(prefix), open_path)
        with contextlib.suppress(OSError, PermissionDeniedError):
            if not os.path.samefile(source_index, merged_index):
                os.unlink(source_index)
                remove_shards(prefix, open_path)
                if delete_old_dirs:
                    os.rmdir(permitted(os.path.dirname(prefix), open_path))


def _read_sources(
    prefixes: Iterable[StrPath], allow_missing_files: bool, open_path: OpenPath | None
) -> list[tuple[str, Index]]:
    sources = []
    for prefix in [os.fspath(path) for path in prefixes]:
        try:
            sources.append((prefix, Index.read(prefix, open_path)))
        except NotFoundError as error:
            if not allow_missing_files:
                raise InvalidArgumentError(f"{error}, and allow_missing_files is false") from error
    if not sources:
        raise InvalidArgumentError("none of the checkpoints to merge exists")
    return sources
