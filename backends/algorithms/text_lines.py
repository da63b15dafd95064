"""Lines of text files, as TensorFlow reads them."""

import os
import zlib
from collections.abc import Iterator

from opwright.backends.files import FilePolicy
from opwright.opdefs.errors import DataLossError
from opwright.storage.files import open_for_reading
from opwright.storage.tfrecord import decompressed


def read_lines(path: bytes, files: FilePolicy, compression: str = "") -> Iterator[bytes]:
    """Only a line feed ends a line, and the last line needs none. Every carriage return is dropped."""
    with open_for_reading(os.fsdecode(path), files.for_reading) as file:
        stream = decompressed(file, compression)
        try:
            for raw in stream:
                if line := raw.replace(b"\r", b""):
                    yield line.removesuffix(b"\n")
        except (ValueError, zlib.error) as error:
            raise DataLossError(f"{os.fsdecode(path)} is damaged, or is not {compression}: {error}") from error
