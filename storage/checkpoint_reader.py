"""Reading tensors, whole or in slices, from a checkpoint."""

import contextlib
import math
import os
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opwright.opdefs import dtypes, errors, protos
from opwright.opdefs.dtypes import ScalarType
from opwright.opdefs.protos import Message, StrPath
from opwright.storage.checkpoint_index import Index, index_path, is_tensor_key, key_of, name_of, shard_path
from opwright.storage.checkpoint_values import decode_strings, raw_bytes
from opwright.storage.encoding import crc32c, masked
from opwright.storage.files import OpenPath, open_for_reading
from opwright.storage.slices import Slice, any_overlap

MAX_TENSOR_BYTES = 2**38
MAX_SLICES = 2**14
_MAX_RANK = 64  # NumPy's
_CHUNK_BYTES = 2**22


def require_within_limits(name: str, shape: tuple[int, ...], dtype: ScalarType, slice_count: int) -> None:
    # NumPy refuses a vast shape even if one of its sizes is zero.
    if len(shape) > _MAX_RANK or math.prod(filter(None, shape)) * dtypes.storage_of(dtype).itemsize > MAX_TENSOR_BYTES:
        shown = list(shape[: _MAX_RANK + 1])
        raise errors.ResourceExhaustedError(f"{name} has the shape {shown}, past the limit of 256 GiB or 64 axes")
    if slice_count > MAX_SLICES:
        raise errors.ResourceExhaustedError(f"{name} has {slice_count} slices, past the limit of {MAX_SLICES}")


class CheckpointReader:
    """Holds the index and no open file, so it needs no closing, and threads may share it."""

    def __init__(self, prefix: StrPath, open_path: OpenPath | None = None) -> None:
        self._prefix, self._open_path = os.fspath(prefix), open_path
        self._index = Index.read(self._prefix, open_path)
        self.names = tuple(name_of(key) for key in self._index.entries if is_tensor_key(key))

    def __contains__(self, name: str | bytes) -> bool:
        return is_tensor_key(key_of(name)) and key_of(name) in self._index.entries

    def dtype(self, name: str | bytes) -> ScalarType:
        number = self._entry(name).dtype
        if number not in dtypes.NAMES:
            raise errors.UnimplementedError(f"{self._describe(name)} has the unknown dtype number {number}")
        return dtypes.from_number(number)

    def shape(self, name: str | bytes) -> tuple[int, ...]:
        shape = _shape_of(self._entry(name))
        if min(shape, default=0) < 0:
            raise self._bad_entry(name, f"its shape is {list(shape)}")
        return shape

    def read(self, name: str | bytes, slice_spec: str | bytes = "") -> NDArray[Any]:
        """A new array: the tensor, or the part that a spec such as `"4 5 0,2:-"` selects, however it was saved."""
        dtype, shape = self.dtype(name), self.shape(name)
        if dtype in dtypes.HANDLES:
            reason = "such as the state of an iterator, which only TensorFlow can decode"
            raise errors.UnimplementedError(f"{self._describe(name)} is a {dtypes.name_of(dtype)}, {reason}")
        require_within_limits(self._describe(name), shape, dtype, len(self._entry(name).slices))
        wanted = Slice.parse(name_of(key_of(slice_spec))) if slice_spec else Slice.whole(shape)
        if wanted.full_shape != shape:
            raise errors.InvalidArgumentError(
                f"{self._describe(name)} has the shape {list(shape)}, but its slice spec has {list(wanted.full_shape)}"
            )
        parts = self._parts_covering(name, wanted)
        for part, entry in parts:
            self._check_claim(name, part, entry)
        try:
            result = np.empty(wanted.shape, dtypes.storage_of(dtype))
            for part, entry in parts:
                with self._open_shard(name, entry) as file:
                    read_part = _read_strings if dtype is dtypes.String else _read_numbers
                    if read_part(file, entry.size, part, wanted, result) != entry.crc32c:
                        raise ValueError("it fails its checksum")
        except MemoryError as error:
            raise errors.ResourceExhaustedError(f"{self._describe(name)} does not fit in memory") from error
        return result

    def require_whole_shards(self) -> None:
        """Check that each shard is there and is long enough, without reading it."""
        stored = [(key, entry) for key, entry in self._index.entries.items() if key and entry.size]
        stored.sort(key=lambda item: item[1].offset + item[1].size)
        for key, entry in {entry.shard_id: (key, entry) for key, entry in stored}.values():
            with self._open_shard(key, entry):
                pass

    def _entry(self, name: str | bytes) -> Message:
        if name not in self:
            import difflib

            similar = difflib.get_close_matches(name_of(key_of(name)), self.names[:1000], 1)
            hint = f"; the nearest name is {similar[0]!r}" if similar else ""
            raise errors.NotFoundError(f"{self._describe(name)} does not exist{hint}")
        return self._index.entries[key_of(name)]

    def _describe(self, name: str | bytes) -> str:
        return f"the tensor {name_of(key_of(name))!r} of {index_path(self._prefix)}"

    def _bad_entry(self, name: str | bytes, reason: object) -> errors.DataLossError:
        return errors.DataLossError(f"{self._describe(name)} is damaged: {reason}")

    def _parts_covering(self, name: str | bytes, wanted: Slice) -> list[tuple[Slice, Message]]:
        """The stored parts that hold some of `wanted`, each with its entry."""
        entry = self._entry(name)
        if not entry.slices:
            return [(Slice.whole(wanted.full_shape), entry)] if wanted.size else []
        try:
            stored = [Slice.from_proto(wanted.full_shape, proto) for proto in entry.slices]
        except errors.InvalidArgumentError as error:
            raise self._bad_entry(name, error) from error
        shared = {part: common for part in stored if (common := part.intersect(wanted))}
        if any_overlap(list(shared.values())):
            raise self._bad_entry(name, "its slices overlap")
        if sum(common.size for common in shared.values()) != wanted.size:
            raise errors.InvalidArgumentError(
                f"{self._describe(name)} was saved in slices that do not cover {wanted}; merge it with its other parts"
            )
        try:
            return [(part, self._index.entries[part.key(key_of(name))]) for part in shared]
        except KeyError:
            raise self._bad_entry(name, "one of its slices has no entry") from None

    def _check_claim(self, name: str | bytes, part: Slice, entry: Message) -> None:
        """Before any memory is set aside, the bytes that would fill it must exist."""
        dtype = self.dtype(name)
        if entry.dtype != dtypes.number_of(dtype) or _shape_of(entry) != part.shape:
            raise self._bad_entry(name, "a slice has another dtype or shape than is listed")
        exact_size = part.size * dtypes.storage_of(dtype).itemsize
        if not (part.size < entry.size <= MAX_TENSOR_BYTES if dtype is dtypes.String else entry.size == exact_size):
            raise self._bad_entry(name, f"it claims {entry.size} bytes for the shape {list(part.shape)}")
        with self._open_shard(name, entry):
            pass

    @contextlib.contextmanager
    def _open_shard(self, name: str | bytes, entry: Message) -> Iterator[BufferedReader]:
        """The shard, at the start of the entry. A ValueError in the block is blamed on it."""
        path = shard_path(self._prefix, entry.shard_id, self._index.shard_count)
        with open_for_reading(path, self._open_path) as file:
            try:
                if entry.offset + entry.size > file.seek(0, os.SEEK_END):
                    raise ValueError("the file is cut short")
                file.seek(entry.offset)
                yield file
            except ValueError as error:
                file.seek(0)
                protos.refuse_foreign_format(file.read(64), path)
                raise errors.DataLossError(f"{path} is damaged at {name_of(key_of(name))!r}: {error}") from error


def _shape_of(entry: Message) -> tuple[int, ...]:
    return tuple(dim.size for dim in entry.shape.dim)


def _copy_common(values: NDArray[Any], part: Slice, wanted: Slice, result: NDArray[Any]) -> None:
    if common := part.intersect(wanted):
        result[common.index_in(wanted)] = values.reshape(part.shape)[common.index_in(part)]


def _read_strings(file: BufferedReader, size: int, part: Slice, wanted: Slice, result: NDArray[Any]) -> int:
    strings, checksum = decode_strings(file.read(size), part.size)
    _copy_common(strings, part, wanted, result)
    return checksum


def _read_numbers(file: BufferedReader, size: int, part: Slice, wanted: Slice, result: NDArray[Any]) -> int:
    """Fill what `result` has of `part`, and give the checksum of all of `part`."""
    if (common := part.intersect(wanted)) and common.size == part.size:
        target = result[part.index_in(wanted)]
        if target.flags.c_contiguous:
            return masked(_fill(target, file, 0))
    # The part is scattered in the result, or only some is wanted, so it passes through a small buffer.
    crc, row_count = 0, part.shape[0]
    step = max(_CHUNK_BYTES * row_count // size, 1)
    for first in range(0, row_count, step):
        rows = part.rows(first, min(step, row_count - first))
        buffer = np.empty(rows.size, result.dtype)
        crc = _fill(buffer, file, crc)
        _copy_common(buffer, rows, wanted, result)
    return masked(crc)


def _fill(array: NDArray[Any], file: BufferedReader, crc: int) -> int:
    data = raw_bytes(array)
    if file.readinto(data.data) != len(data):
        raise ValueError("the file is cut short")
    return crc32c(data, crc)
