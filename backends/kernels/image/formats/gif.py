"""GIF. As in TensorFlow, each frame is painted over the one before, whatever disposal the file asks for."""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opwright.backends.arrays import Array, require
from opwright.backends.kernels.image.formats import pillow

_EXTENSION, _FRAME, _TRAILER, _GRAPHIC_CONTROL = b"!", b",", b";", b"\xf9"


class _Frame(NamedTuple):
    left: int
    top: int
    width: int
    height: int
    palette: bytes
    transparent: int  # An index into the palette, or -1.
    is_interlaced: bool
    code_size: int
    blocks: bytes


def _frames(data: bytes) -> Iterator[_Frame]:
    file = io.BytesIO(data)

    def read(count: int) -> bytes:
        part = file.read(count)
        require(len(part) == count, "the GIF is cut short")
        return part

    def read_palette(flags: int) -> bytes:
        return read(6 << (flags & 7)) if flags & 0x80 else b""

    def read_blocks() -> bytes:
        start = file.tell()
        while size := read(1)[0]:
            read(size)
        return data[start : file.tell()]

    shared_palette, transparent = read_palette(read(13)[10]), -1
    while (kind := read(1)) != _TRAILER:
        if kind == _EXTENSION:
            label, blocks = read(1), read_blocks()
            if label == _GRAPHIC_CONTROL and blocks[0] == 4 and blocks[1] & 1:
                transparent = blocks[4]
            continue
        require(kind == _FRAME, "the GIF is damaged: it has a block of unknown type")
        left, top, width, height, flags = struct.unpack("<4HB", read(9))
        palette = read_palette(flags) or shared_palette
        yield _Frame(left, top, width, height, palette, transparent, bool(flags & 0x40), read(1)[0], read_blocks())
        transparent = -1


def decode(data: bytes, all_frames: bool) -> Array:
    """As [frames, height, width, 3], on a canvas of the size of the largest frame."""
    frames = list(_frames(data))
    require(frames, "the GIF has no frames")
    height, width = max(frame.height for frame in frames), max(frame.width for frame in frames)
    frames = frames if all_frames else frames[:1]
    pillow.require_sane_size(len(frames), height, width)
    images = np.zeros((len(frames), height, width, 3), np.uint8)
    for number, frame in enumerate(frames):
        options = frame.code_size, frame.is_interlaced, -1
        indices = pillow.decompress(frame.blocks, "P", frame.height, frame.width, "gif", *options)
        if number:
            images[number] = images[number - 1]
        region = images[number, frame.top : frame.top + frame.height, frame.left : frame.left + frame.width]
        indices = indices[: len(region), : region.shape[1]]
        palette, is_painted = np.frombuffer(frame.palette, np.uint8).reshape(-1, 3), indices != frame.transparent
        is_known = len(palette) and (indices[is_painted] < len(palette)).all()
        require(is_known, "the GIF uses a colour that is not in its palette")
        np.copyto(region, palette.take(indices[..., 0], 0, mode="clip"), where=is_painted)
    return images
