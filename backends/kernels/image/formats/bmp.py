"""Uncompressed BMP. As in TensorFlow, the bytes of an 8-bit file are grey levels, whatever its palette."""

import struct

import numpy as np

from opwright.backends.arrays import Array, require


def decode(data: bytes, channels: int) -> Array:
    require(channels != 1, "channels must be 0, 3 or 4 for a BMP, got 1")
    require(len(data) >= 32, "the BMP is cut short")
    start, width, signed_height, bits = struct.unpack_from("<10xi4xii2xh", data)
    height, stored = abs(signed_height), bits // 8
    require(stored in (1, 3, 4), "a BMP must have 8, 24 or 32 bits per pixel, got {}", bits)
    require(width > 0 and height and start >= 0, "the BMP header is damaged")
    row_size = (width * stored + 3) // 4 * 4
    expected = start + height * row_size
    require(len(data) == expected, "a BMP of {} by {} must have {} bytes, got {}", height, width, expected, len(data))
    rows = np.frombuffer(data, np.uint8, offset=start).reshape(height, row_size)
    pixels = rows[:: -1 if signed_height > 0 else 1, : width * stored].reshape(height, width, stored)
    image = np.full((height, width, channels or stored), 255, np.uint8)
    image[..., :3] = pixels[..., 2::-1]
    if stored == image.shape[2] == 4:
        image[..., 3] = pixels[..., 3]
    return image
