"""The names of a checkpoint's files, and its index: which bytes of which shard hold each tensor."""

import dataclasses
import itertools
import re
from typing import Self

from google.protobuf.message import DecodeError

from opwright.opdefs import protos
from opwright.opdefs.errors import DataLossError, NotFoundError, UnimplementedError
from opwright.opdefs.protos import Message
from opwright.storage import sstable
from opwright.storage.files import OpenPath, open_for_reading

SHARD_SUFFIX = re.compile(r"\.data-\d{5,}-of-(\d{5,})")
_VERSION = 1
_HEADER_KEY = b""


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def shard_path(prefix: str, shard: int, count: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{count:05}"


def without_suffix(path: str) -> str:
    """The prefix, given one of a checkpoint's files."""
    return re.sub(rf"(\.index|\.meta|{SHARD_SUFFIX.pattern})$", "", path)


def key_of(name: str | bytes) -> bytes:
    return name if isinstance(name, bytes) else name.encode("utf-8", "surrogateescape")


def name_of(key: bytes) -> str:
    return key.decode("utf-8", "surrogateescape")


def is_tensor_key(key: bytes) -> bool:
    """The header's key is empty, and those of slices start with a zero."""
    return key[:1] not in (b"", b"\0")


@dataclasses.dataclass
class Index:
    shard_count: int
    entries: dict[bytes, Message]  # BundleEntryProtos. A partitioned tensor's lists its slices, and has no bytes.

    @classmethod
    def read(cls, prefix: str, open_path: OpenPath | None) -> Self:
        path = index_path(prefix)
        try:
            with open_for_reading(path, open_path) as file:
                table = sstable.read_table(file, path)
        except NotFoundError as error:
            raise NotFoundError(_explain_missing(prefix)) from error
        try:
            header = protos.BundleHeaderProto.FromString(table.pop(_HEADER_KEY))
            index = cls(header.num_shards, {key: protos.BundleEntryProto.FromString(table[key]) for key in table})
        except (KeyError, DecodeError) as error:
            raise DataLossError(f"{path} is damaged, or is a table of something else than tensors") from error
        if header.endianness != header.LITTLE:
            raise UnimplementedError(f"{path} was saved on a big-endian machine")
        if header.version.min_consumer > _VERSION or _VERSION in header.version.bad_consumers:
            raise UnimplementedError(f"{path} is in a format newer than version {_VERSION}")
        index._check_locations(path)
        return index

    def _check_locations(self, path: str) -> None:
        """Entries that share no bytes cannot, together, claim more memory than the shards hold."""
        places = sorted((entry.shard_id, entry.offset, entry.size) for entry in self.entries.values() if entry.size)
        if any(shard >= self.shard_count or min(shard, offset, size) < 0 for shard, offset, size in places):
            raise DataLossError(f"{path} is damaged: an entry lies outside its {self.shard_count} shards")
        for (shard, offset, size), (next_shard, next_offset, _) in itertools.pairwise(places):
            if shard == next_shard and offset + size > next_offset:
                raise DataLossError(f"{path} is damaged: two entries claim the same bytes")

    def encode(self) -> bytes:
        header = protos.BundleHeaderProto(num_shards=self.shard_count, version={"producer": _VERSION})
        rows = {_HEADER_KEY: header, **self.entries}
        return sstable.encode_table({key: protos.serialize(row) for key, row in rows.items()})


def _explain_missing(prefix: str) -> str:
    missing = f"there is no checkpoint at {prefix}: {index_path(prefix)} does not exist"
    if without_suffix(prefix) != prefix:
        return f"{missing}; give the prefix that its files share, {without_suffix(prefix)}"
    return missing
