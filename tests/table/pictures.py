"""Image files of every kind that the decoders meet."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

from tests.table.rows import sample


def pixels(*shape, top=255):
    return sample(shape, np.uint8 if top < 256 else np.uint16, 0, top)


def saved(mode, file_format, size=(21, 27), **options):
    image = Image.frombytes(mode, size[::-1], pixels(*size, len(mode)).tobytes())
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def jpeg(mode="RGB", **options):
    return saved(mode, "JPEG", **options)


def resampled_jpeg(factors, size):
    """A 4:2:2 file relabelled with other luma sampling factors, which Pillow cannot write."""
    data = bytearray(jpeg(size=(32, 32), subsampling="4:2:2"))
    frame = data.index(b"\xff\xc0")
    data[frame + 5 : frame + 9], data[frame + 11] = struct.pack(">HH", *size), factors
    return bytes(data)


def png_file(header, stream, **extras):
    chunks = [b"IHDR" + struct.pack(">IIBBxxB", *header), *[name.encode() + body for name, body in extras.items()]]
    chunks += [b"IDAT" + stream, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)


def png(kind, depth, transparent=False, interlaced=False, **extras):
    """`kind` is PNG's colour type: 0 grey, 2 colour, 3 palette, 4 grey and alpha, 6 colour and alpha."""
    samples = pixels(9, 11, {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[kind], top=2**depth - 1)
    if kind == 3:
        extras["PLTE"] = pixels(2**depth, 3).tobytes()
    if transparent:
        extras["tRNS"] = b"\x00\x80" if kind == 3 else samples[0, 0].astype(">u2").tobytes()

    def packed(row):
        bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
        return b"\0" + np.packbits(bits).tobytes()

    adam7 = (0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)
    passes = [samples[top::down, left::across] for top, left, down, across in adam7] if interlaced else [samples]
    stream = zlib.compress(b"".join(packed(row) for part in passes for row in part))
    return png_file((11, 9, depth, kind, interlaced), stream, **extras)


def animation(file_format, **options):
    """Three frames, of which the later ones change only a part."""
    frames = [pixels(20, 18, 3) // 64 * 64 for _ in range(3)]
    frames[1][3:8, 4:9] = 192
    frames[2][10:15:2, 2:12] = 64
    first, *rest = map(Image.fromarray, frames)
    file = io.BytesIO()
    first.save(file, file_format, save_all=True, append_images=rest, **options)
    return file.getvalue()


def top_down_bmp():
    data = saved("RGB", "BMP")
    return data[:22] + struct.pack("<i", -21) + data[26:]
