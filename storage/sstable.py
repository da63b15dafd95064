"""The sorted table, in LevelDB's format, that indexes a checkpoint.

A table is data blocks, an unused meta block, a block that locates the data blocks, and a footer that locates those
two. Each block is followed by a byte for its compression and a checksum.
"""

import os
import struct
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from opwright.opdefs import protos
from opwright.opdefs.errors import DataLossError, ResourceExhaustedError
from opwright.storage.encoding import checksum_bytes, decode_varints, encode_varints

# Both apply after decompression. A model with 100,000 variables has an index of about 10 MB.
MAX_BLOCK_BYTES = 2**26
MAX_TABLE_BYTES = 2**28

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_BYTES = 48
_TRAILER_BYTES = 5
_PLAIN, _SNAPPY = 0, 1
_WRITTEN_BLOCK_BYTES = 2**18

_Row = tuple[bytes, bytes]


def read_table(file: BinaryIO, source: str) -> dict[bytes, bytes]:
    try:
        return _TableReader(file, source).read()
    except ValueError as error:
        raise DataLossError(f"{source} is damaged: {error}") from error


class _TableReader:
    def __init__(self, file: BinaryIO, source: str) -> None:
        self._file, self._source = file, source
        self._size = file.seek(0, os.SEEK_END)
        self._decoded_bytes = 0

    def read(self) -> dict[bytes, bytes]:
        footer = self._bytes_at(max(self._size - _FOOTER_BYTES, 0), _FOOTER_BYTES)
        if len(footer) < _FOOTER_BYTES or not footer.endswith(_MAGIC):
            protos.refuse_foreign_format(self._bytes_at(0, 64), self._source)
            raise DataLossError(f"{self._source} is cut short, or is not the index of a checkpoint")
        (_, _, offset, size), _ = decode_varints(footer, 0, 4)
        table: dict[bytes, bytes] = {}
        for _, location in self._rows(self._block(offset, size)):
            (offset, size), _ = decode_varints(location, 0, 2)
            for key, value in self._rows(self._block(offset, size)):
                if key in table:
                    raise ValueError("it holds a key twice")
                table[key] = value
        return table

    def _bytes_at(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def _charge(self, size: int) -> None:
        if size > MAX_BLOCK_BYTES:
            raise ResourceExhaustedError(f"{self._source} claims a block of {size} bytes, past the limit of 64 MiB")
        self._decoded_bytes += size
        if self._decoded_bytes > MAX_TABLE_BYTES:
            raise ResourceExhaustedError(f"{self._source} expands past the limit of 256 MiB for an index")

    def _block(self, offset: int, size: int) -> bytes:
        if offset + size + _TRAILER_BYTES > self._size:
            raise ValueError("a block lies past its end")
        self._charge(size)
        stored = self._bytes_at(offset, size + _TRAILER_BYTES)
        if checksum_bytes(stored[: size + 1]) != stored[size + 1 :]:
            raise ValueError(f"the block at byte {offset} fails its checksum")
        if stored[size] == _PLAIN:
            return stored[:size]
        if stored[size] != _SNAPPY:
            raise ValueError(f"a block has the unknown compression {stored[size]}")
        import cramjam

        (expanded_size,), _ = decode_varints(stored, 0, 1)
        self._charge(expanded_size)
        try:
            return bytes(cramjam.snappy.decompress_raw(stored[:size]))
        except cramjam.DecompressionError as error:
            raise ValueError(f"the block at byte {offset} is not valid Snappy") from error

    def _rows(self, block: bytes) -> Iterator[_Row]:
        """Each key repeats a part of the one before. The block ends with offsets for seeking, and their count."""
        end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
        key, position = b"", 0
        while position < end:
            (shared, added, value_size), start = decode_varints(block, position, 3)
            position = start + added + value_size
            if shared > len(key):
                raise ValueError("a key repeats more than came before it")
            self._charge(shared)
            key = key[:shared] + block[start : start + added]
            if position <= end:
                yield key, block[start + added : position]
        if position != end:
            raise ValueError("a row runs past the end of its block")


def encode_table(table: Mapping[bytes, bytes]) -> bytes:
    encoded = bytearray()

    def add_block(rows: list[_Row]) -> bytes:
        """Gives the block's location."""
        block = _encode_block(rows)
        if len(block) > MAX_BLOCK_BYTES or len(encoded) + len(block) > MAX_TABLE_BYTES:
            raise ResourceExhaustedError("the index would be past the limit of 256 MiB, or 64 MiB for a block")
        location = encode_varints(len(encoded), len(block))
        block += bytes([_PLAIN])
        encoded.extend(block + checksum_bytes(block))
        return location

    locations = [(rows[-1][0], add_block(rows)) for rows in _split_into_blocks(sorted(table.items()))]
    footer = add_block([]) + add_block(locations)
    return bytes(encoded) + footer.ljust(_FOOTER_BYTES - len(_MAGIC), b"\0") + _MAGIC


def _split_into_blocks(rows: list[_Row]) -> Iterator[list[_Row]]:
    start = size = 0
    for stop, (key, value) in enumerate(rows, 1):
        size += len(key) + len(value)
        if size >= _WRITTEN_BLOCK_BYTES or stop == len(rows):
            yield rows[start:stop]
            start, size = stop, 0


def _encode_block(rows: list[_Row]) -> bytes:
    """Keys are written whole, so a reader may seek to any row."""
    block, offsets = bytearray(), []
    for key, value in rows:
        offsets.append(len(block))
        block += encode_varints(0, len(key), len(value)) + key + value
    offsets = offsets or [0]
    return bytes(block) + struct.pack(f"<{len(offsets) + 1}I", *offsets, len(offsets))
