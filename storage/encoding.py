"""The checksums and varints of TensorFlow's files."""

from typing import Any

from numpy.typing import NDArray


def crc32c(data: bytes | NDArray[Any], crc: int = 0) -> int:
    """Extend `crc` over bytes, or over a flat uint8 array without copying it."""
    import google_crc32c

    return int(google_crc32c.extend(crc, data))


def masked(crc: int) -> int:
    """The form in which a checksum is stored."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def checksum_bytes(data: bytes) -> bytes:
    return masked(crc32c(data)).to_bytes(4, "little")


def encode_varints(*values: int) -> bytes:
    encoded = bytearray()
    for value in values:
        while value > 0x7F:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def decode_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """`count` values, and the position after them. A ValueError if they are not there."""
    head = data[position : position + count]
    if len(head) == count and head.isascii():
        return list(head), position + count
    values: list[int] = []
    value = shift = 0
    while len(values) < count:
        if position >= len(data) or shift > 63:
            raise ValueError("a number is cut short or too long")
        byte = data[position]
        position, value, shift = position + 1, value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            values.append(value)
            value = shift = 0
    return values, position
