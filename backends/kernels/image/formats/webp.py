"""WebP."""

import io

import numpy as np

from opwright.backends.arrays import Array, require
from opwright.backends.kernels.image.formats import pillow
from opwright.opdefs.errors import InvalidArgumentError
from opwright.opdefs.extras import import_extra


def decode(data: bytes, channels: int, all_frames: bool) -> Array:
    """As [frames, height, width, channels]."""
    reader = import_extra("PIL.WebPImagePlugin", "image").WebPImageFile
    try:
        with reader(io.BytesIO(data)) as file:
            mode = "RGBA" if file.is_animated else file.mode
            require(channels in (0, len(mode)), "channels must be 0 or {} for this WebP, got {}", len(mode), channels)
            count = file.n_frames if all_frames else 1
            pillow.require_sane_size(count, file.height, file.width)
            frames = np.empty((count, file.height, file.width, len(mode)), np.uint8)
            for number in range(count):
                file.seek(number)
                frames[number] = file.convert(mode)
    except (OSError, EOFError, SyntaxError) as error:
        raise InvalidArgumentError(f"the WebP is damaged or cut short: {error}") from None
    return frames
