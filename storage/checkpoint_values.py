"""The bytes of one tensor in a shard.

Numbers are stored as they lie in memory. Strings are their lengths as varints, a checksum of those, then their bytes.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opwright.storage.encoding import crc32c, decode_varints, encode_varints, masked


def raw_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A view, if the array is contiguous."""
    return array.ravel().view(np.uint8)


def _lengths_crc(lengths: list[int]) -> int:
    """Lengths are checksummed at a fixed width, not as they are stored."""
    return crc32c(raw_bytes(np.array(lengths, np.uint32)))


def encode_value(array: NDArray[Any]) -> tuple[bytes | memoryview, int]:
    """The bytes to store, and their checksum."""
    if array.dtype != object:
        data = raw_bytes(array)
        return data.data, masked(crc32c(data))
    strings = array.ravel().tolist()
    lengths = list(map(len, strings))
    crc = _lengths_crc(lengths)
    body = b"".join([masked(crc).to_bytes(4, "little"), *strings])
    return encode_varints(*lengths) + body, masked(crc32c(body, crc))


def decode_strings(data: bytes, count: int) -> tuple[NDArray[Any], int]:
    """The strings and their checksum. A ValueError if `data` does not hold just `count` of them."""
    lengths, position = decode_varints(data, 0, count)
    if position + 4 + sum(lengths) != len(data) or max(lengths, default=0) >= 2**32:
        raise ValueError("the lengths of its strings do not add up")
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=position + 4))
    strings = np.fromiter((data[start:stop] for start, stop in bounds), object, count)
    return strings, masked(crc32c(np.frombuffer(data, np.uint8)[position:], _lengths_crc(lengths)))
