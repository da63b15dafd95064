"""The ops that write image files."""

import numpy as np

from opwright.backends.arrays import Array, require, require_min_rank, require_rank, scalar
from opwright.backends.kernels.image.formats import jpeg, png
from opwright.backends.registry import host_kernel

LIMITS = {"EncodePng": "The bytes are TensorFlow's only where Python has the standard zlib; the pixels always are."}

_CHANNELS = {"": (1, 3), "grayscale": (1,), "rgb": (3,)}
_DENSITY_UNITS = {"in": 1, "cm": 2}


@host_kernel("EncodeJpeg")
def encode_jpeg(
    image: Array,
    *,
    format: str = "",
    quality: int,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
) -> bytes:
    require_rank(image, 3, "image")
    channels = image.shape[2]
    require(channels in _CHANNELS[format], "the number of channels must be in {}, got {}", _CHANNELS[format], channels)
    require(0 <= quality <= 100, "quality must be in [0, 100], got {}", quality)
    return jpeg.encode(
        image,
        (_DENSITY_UNITS[density_unit], x_density % 2**16, y_density % 2**16),
        xmp_metadata.encode(errors="surrogateescape"),
        quality=max(quality, 1),
        progressive=progressive,
        optimize=optimize_size,
        subsampling="4:2:0" if chroma_downsampling and channels == 3 else "4:4:4",
    )


@host_kernel("EncodeJpegVariableQuality")
def encode_jpeg_variable_quality(images: Array, quality: Array) -> bytes:
    return encode_jpeg(images, quality=scalar(quality, "quality"))


@host_kernel("EncodePng")
def encode_png(image: Array, *, compression: int) -> Array:
    require_min_rank(image, 3, "image")
    require(-1 <= compression <= 9, "compression must be in [-1, 9], got {}", compression)
    require(image.size, "image must not be empty, got shape {}", list(image.shape))
    require(image.shape[-1] <= 4, "image must have 1 to 4 channels, got {}", image.shape[-1])
    files = [png.encode(one, compression) for one in image.reshape(-1, *image.shape[-3:])]
    return np.array(files, object).reshape(image.shape[:-3])
