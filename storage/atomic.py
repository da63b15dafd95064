"""Writes that either finish or leave what was there before."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opwright.opdefs.errors import FailedPreconditionError
from opwright.opdefs.protos import StrPath
from opwright.storage.files import translate_os_errors


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.partial")


def sync(path: StrPath) -> None:
    """Put a file, or a folder's list of names, on the disk. Some systems cannot do so for a folder."""
    with contextlib.suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def replace_file(path: StrPath) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path`, and its permissions, if the block ends without an error."""
    target = Path(os.path.realpath(path))
    with translate_os_errors(path):
        if os.path.exists(path) and not os.path.isfile(path):
            # Renaming would destroy a device or a pipe, such as /dev/stdout.
            with open(path, "wb") as stream:
                yield stream
            return
        partial = _beside(target)
        try:
            with open(partial, "xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, target)
        finally:
            partial.unlink(missing_ok=True)
        sync(target.parent)


def write_atomically(path: StrPath, data: bytes) -> None:
    with replace_file(path) as file:
        file.write(data)


@contextlib.contextmanager
def replace_folder(path: StrPath) -> Iterator[Path]:
    """An empty folder to fill, which takes the place of `path` if the block ends without an error."""
    target = Path(os.path.realpath(path))
    with translate_os_errors(path):
        if target.exists() and not target.is_dir():
            raise FailedPreconditionError(f"{path} is a file, not a folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = _beside(target)
        partial.mkdir()
        try:
            yield partial
            for written in (*partial.rglob("*"), partial):
                sync(written)
            if target.exists():
                shutil.copymode(target, partial)
                _swap(partial, target)
            else:
                os.rename(partial, target)
            sync(target.parent)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _swap(partial: Path, target: Path) -> None:
    if _exchange(partial, target):
        return
    # A kill between the first two renames leaves the earlier folder whole, but under this name.
    earlier = target.with_name(f"{target.name}.earlier-{os.urandom(3).hex()}")
    os.rename(target, earlier)
    try:
        os.rename(partial, target)
    except BaseException:
        os.rename(earlier, target)
        raise
    os.rename(earlier, partial)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two paths in one step. False where the system or the file system cannot."""
    if os.name != "posix":
        return False
    import ctypes

    libc = ctypes.CDLL(None)
    current_folder, swap_flag = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if hasattr(libc, "renamex_np"):
        status = libc.renamex_np(bytes(first), bytes(second), swap_flag)
    elif hasattr(libc, "renameat2"):
        status = libc.renameat2(current_folder, bytes(first), current_folder, bytes(second), swap_flag)
    else:
        return False
    return bool(status == 0)
