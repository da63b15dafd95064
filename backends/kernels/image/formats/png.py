"""PNG, with libpng's conversions. Pillow's own reader and writer would lose the low bytes of 16-bit colour."""

import struct
import zlib

import numpy as np

from opwright.backends.arrays import Array, require
from opwright.backends.kernels.image.formats import pillow

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_GRAY, _RGB, _PALETTE, _GRAY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_SAMPLES = {_GRAY: 1, _RGB: 3, _PALETTE: 1, _GRAY_ALPHA: 2, _RGBA: 4}
_DEPTHS = {_GRAY: (1, 2, 4, 8, 16), _PALETTE: (1, 2, 4, 8), **dict.fromkeys((_RGB, _GRAY_ALPHA, _RGBA), (8, 16))}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}  # By bytes per pixel.
_MAX_INFLATION = 1032  # No deflate stream grows more.
_LUMA = np.array([9797, 19234, 3737], np.uint32)  # In units of 2**-15.
_CHUNK_SIZE = 8192


def _chunks(data: bytes) -> dict[bytes, bytes]:
    """The joined bodies of the chunks of each type."""
    bodies: dict[bytes, list[bytes]] = {}
    position = len(SIGNATURE)
    while b"IEND" not in bodies:
        end = position + 8 + int.from_bytes(data[position : position + 4])
        require(end + 4 <= len(data), "the PNG is cut short")
        kind = data[position + 4 : position + 8]
        if zlib.crc32(data[position + 4 : end]) == int.from_bytes(data[end : end + 4]):
            bodies.setdefault(kind, []).append(data[position + 8 : end])
        else:  # Chunks with a lower-case initial are optional.
            require(kind[:1].islower(), "the PNG is damaged: the checksum of its chunk {!r} is wrong", kind)
        position = end + 4
    return {kind: b"".join(parts) for kind, parts in bodies.items()}


def _samples(data: bytes, height: int, width: int, count: int, depth: int, is_interlaced: bool) -> Array:
    claimed = height * width * count * depth // 8
    require(claimed <= len(data) * _MAX_INFLATION, "the PNG is too short for its size of {} by {}", height, width)

    def decompress(mode: str, raw_mode: str) -> Array:
        return pillow.decompress(data, mode, height, width, "zip", raw_mode, is_interlaced)

    if depth < 8:
        return decompress("P", f"P;{depth}")
    if mode := _MODES.get(count * depth // 8):
        raw = decompress(mode, mode)
        return raw if depth == 8 else raw.view(">u2").astype(np.uint16)
    mode = _MODES[count]
    return decompress(mode, f"{mode};16B").astype(np.uint16) << 8 | decompress(mode, f"{mode};16L")


def _to_gray(rgb: Array, chunks: dict[bytes, bytes]) -> Array:
    """Colours are mixed in linear light if the file states a gamma."""
    gamma = 0.45455 if b"sRGB" in chunks else int.from_bytes(chunks.get(b"gAMA", b"")) / 1e5 or 1
    if abs(gamma - 1) <= 0.05:
        return ((rgb @ _LUMA + (2**14 if rgb.dtype == np.uint16 else 0)) >> 15).astype(rgb.dtype)[..., None]
    top = np.iinfo(rgb.dtype).max
    levels = np.arange(top + 1) / top
    to_linear, from_linear = (np.floor(top * levels**power + 0.5).astype(rgb.dtype) for power in (1 / gamma, gamma))
    mixed = from_linear[(to_linear[rgb] @ _LUMA + 2**14) >> 15]
    return np.where((rgb == rgb[..., :1]).all(2), rgb[..., 0], mixed)[..., None]


def decode(data: bytes, channels: int) -> Array:
    """As uint16 if the file has 16 bits per sample, and otherwise as uint8."""
    chunks = _chunks(data)
    require(len(chunks.get(b"IHDR", b"")) == 13 and b"IDAT" in chunks, "the PNG lacks its header or its pixels")
    width, height, depth, kind, methods, interlace = struct.unpack(">IIBBHB", chunks[b"IHDR"])
    require(depth in _DEPTHS.get(kind, ()) and not methods and interlace < 2, "the PNG header is damaged")
    samples = _samples(chunks[b"IDAT"], height, width, _SAMPLES[kind], depth, interlace)
    transparency, opaque = chunks.get(b"tRNS", b""), np.iinfo(samples.dtype).max
    channels = channels or (3 + bool(transparency) if kind == _PALETTE else _SAMPLES[kind])

    color = samples
    alpha: Array | None = None
    if kind == _PALETTE:
        palette = chunks.get(b"PLTE", b"")
        require(palette and len(palette) % 3 == 0, "the PNG's palette is missing or damaged")
        color = np.frombuffer(palette.ljust(768, b"\0"), np.uint8).reshape(-1, 3).take(samples[..., 0], 0)
        if transparency and channels == 4:
            alpha = np.frombuffer(transparency.ljust(256, b"\xff"), np.uint8).take(samples)
    elif kind in (_GRAY_ALPHA, _RGBA):
        color, alpha = samples[..., :-1], samples[..., -1:]
    elif channels == 4 and len(transparency) == 2 * _SAMPLES[kind]:
        alpha = (samples != np.frombuffer(transparency, ">u2")).any(2, keepdims=True).astype(samples.dtype) * opaque
    if kind == _GRAY and depth < 8:
        color = color * (255 // (2**depth - 1))

    if (channels >= 3) != (color.shape[2] == 3):
        color = color.repeat(3, 2) if channels >= 3 else _to_gray(color, chunks)
    if channels % 2:
        return color
    if alpha is None:  # TensorFlow adds the largest value of the file's depth, even where that is below 8 bits.
        alpha = np.full((height, width, 1), 2**depth - 1, samples.dtype)
    return np.concatenate([color, alpha], 2)


def _filtered(rows: Array, pixel_size: int) -> bytes:
    """Each row under the filter that leaves the smallest residuals, preceded by that filter's number."""
    padded = np.zeros((len(rows) + 1, rows.shape[1] + pixel_size), np.int16)
    padded[1:, pixel_size:] = rows
    left, above, corner = padded[1:, :-pixel_size], padded[:-1, pixel_size:], padded[:-1, :-pixel_size]
    to_left, to_above, to_corner = abs(above - corner), abs(left - corner), abs(left + above - 2 * corner)
    paeth = np.where(to_left <= np.minimum(to_above, to_corner), left, np.where(to_above <= to_corner, above, corner))
    residuals = np.array(
        [rows, *[(rows - guess).astype(np.uint8) for guess in (left, above, left + above >> 1, paeth)]]
    )
    tried = residuals if len(rows) > 1 and rows.shape[1] > pixel_size else residuals[: 2 + (len(rows) > 1)]
    best = np.minimum(tried, -tried).sum(2).argmin(0)
    return np.column_stack([best.astype(np.uint8), residuals[best, np.arange(len(rows))]]).tobytes()


def _deflate(data: bytes, level: int) -> bytes:
    """As libpng does it, with a header that claims the smallest window that holds the data."""
    compressor = zlib.compressobj(level, memLevel=9, strategy=zlib.Z_FILTERED)
    stream = compressor.compress(data) + compressor.flush()
    window = min(max((len(data) - 1).bit_length() - 8, 0), 7)
    header = window << 12 | int.from_bytes(stream[:2]) & 0x0FE0
    return (header + 31 - header % 31).to_bytes(2) + stream[2:]


def encode(image: Array, level: int) -> bytes:
    height, width, channels = image.shape
    kind = (_GRAY, _GRAY_ALPHA, _RGB, _RGBA)[channels - 1]
    rows = image.astype(image.dtype.newbyteorder(">"), order="C").reshape(height, -1).view(np.uint8)
    stream = _deflate(_filtered(rows, channels * image.itemsize), level)
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8 * image.itemsize, kind),
        *[b"IDAT" + stream[start : start + _CHUNK_SIZE] for start in range(0, len(stream), _CHUNK_SIZE)],
        b"IEND",
    ]
    return SIGNATURE + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
