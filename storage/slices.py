"""Rectangular parts of a stored tensor: as text in SaveV2 and RestoreV2, as protos, and as keys of the index."""

import dataclasses
import math
import re
from collections.abc import Sequence
from types import EllipsisType
from typing import Self

import numpy as np

from opwright.opdefs.errors import InvalidArgumentError
from opwright.opdefs.protos import Message

# The length of an extent that spans its axis. It is stored differently from the axis's own length.
_ALL = -1
_SPEC = re.compile(r"((?:\d{1,18} )+)((?:-|\d{1,18},\d{1,18})(?::(?:-|\d{1,18},\d{1,18}))*)", re.ASCII)


@dataclasses.dataclass(frozen=True)
class Slice:
    full_shape: tuple[int, ...]
    extents: tuple[tuple[int, int], ...]  # the start and length on each axis

    def __post_init__(self) -> None:
        fits = len(self.extents) == len(self.full_shape) and all(
            extent == (0, _ALL) or (min(extent) >= 0 and sum(extent) <= size)
            for extent, size in zip(self.extents, self.full_shape, strict=True)
        )
        if not fits:
            raise InvalidArgumentError(f"the slice {self} does not fit the shape {list(self.full_shape)}")

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Self:
        return cls(shape, ((0, _ALL),) * len(shape))

    @classmethod
    def parse(cls, spec: str) -> Self:
        """`"4 5 1,2:-"` is rows 1 and 2 of a 4 by 5 tensor."""
        match = _SPEC.fullmatch(spec)
        if not match:
            raise InvalidArgumentError(f"expected a shape and a slice such as '4 5 0,2:-', got {spec!r}")
        parts = [(f"0,{_ALL}" if part == "-" else part).partition(",") for part in match[2].split(":")]
        extents = tuple((int(start), int(length)) for start, _, length in parts)
        if any(length == 0 for _, length in extents):
            raise InvalidArgumentError(f"a slice needs positive lengths, got {spec!r}")
        return cls(tuple(map(int, match[1].split())), extents)

    @classmethod
    def from_proto(cls, shape: tuple[int, ...], proto: Message) -> Self:
        return cls(shape, tuple((e.start, e.length if e.HasField("length") else _ALL) for e in proto.extent))

    def to_proto(self, proto: Message) -> None:
        for start, length in self.extents:
            proto.extent.add(start=start, length=None if length == _ALL else length)

    def __str__(self) -> str:
        return ":".join("-" if length == _ALL else f"{start},{length}" for start, length in self.extents)

    @property
    def is_whole(self) -> bool:
        return all(length == _ALL for _, length in self.extents)

    @property
    def starts(self) -> tuple[int, ...]:
        return tuple(start for start, _ in self.extents)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(size if n == _ALL else n for (_, n), size in zip(self.extents, self.full_shape, strict=True))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def intersect(self, other: Self) -> Self | None:
        extents = []
        for start, length, other_start, other_length in zip(
            self.starts, self.shape, other.starts, other.shape, strict=True
        ):
            low, high = max(start, other_start), min(start + length, other_start + other_length)
            if low >= high:
                return None
            extents.append((low, high - low))
        return type(self)(self.full_shape, tuple(extents))

    def rows(self, first: int, count: int) -> Self:
        return type(self)(self.full_shape, ((self.starts[0] + first, count), *self.extents[1:]))

    def index_in(self, outer: Self) -> tuple[slice | EllipsisType, ...]:
        """Selects this slice from an array that holds `outer`, as a view even at rank 0."""
        bounds = zip(self.starts, self.shape, outer.starts, strict=True)
        return (*[slice(start - origin, start - origin + length) for start, length, origin in bounds], ...)

    def key(self, name: bytes) -> bytes:
        """Where the index keeps this slice of `name`, in an encoding that sorts as its parts do."""
        escaped = b"\x00\xff".join(part.replace(b"\xff", b"\xff\x00") for part in name.split(b"\x00"))
        rank = bytes([1, len(self.extents)]) if self.extents else b"\x00"
        numbers = b"".join(_ordered_number(number) for extent in self.extents for number in extent)
        return b"\x00" + escaped + b"\x00\x01" + rank + numbers


def _ordered_number(number: int) -> bytes:
    """Two's complement, with one leading bit flipped for each byte that it takes."""
    size = max(number, ~number).bit_length() // 7 + 1
    return (number % (1 << 8 * size) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")


def any_overlap(slices: Sequence[Slice]) -> bool:
    if len(slices) < 2:
        return False
    starts = np.array([part.starts for part in slices], np.int64).T.copy()
    stops = starts + np.array([part.shape for part in slices], np.int64).T
    return any(
        ((starts[:, :n] < stops[:, n, None]) & (starts[:, n, None] < stops[:, :n])).all(axis=0).any()
        for n in range(1, len(slices))
    )
