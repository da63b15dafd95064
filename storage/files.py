"""What every stored format shares: the errors of the file system, and the caller's say over paths."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterator
from io import BufferedReader
from typing import TypeAlias

from opwright.opdefs import errors
from opwright.opdefs.protos import StrPath

# Sees each path before it is touched, and raises to forbid it or gives the path to use (None for the same one).
OpenPath: TypeAlias = Callable[[str], StrPath | None]

_ERRORS: dict[int | None, type[errors.OpError]] = {
    **dict.fromkeys((errno.ENOENT, errno.ENOTDIR), errors.NotFoundError),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), errors.PermissionDeniedError),
    **dict.fromkeys(
        (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.ENOMEM),
        errors.ResourceExhaustedError,
    ),
    **dict.fromkeys((errno.ENAMETOOLONG, errno.EINVAL), errors.InvalidArgumentError),
    errno.EIO: errors.DataLossError,
}


@contextlib.contextmanager
def translate_os_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error_class = _ERRORS.get(error.errno, errors.FailedPreconditionError)
        raise error_class(f"{path}: {error.strerror or error}") from error


def permitted(path: StrPath, open_path: OpenPath | None) -> str:
    path = os.fspath(path)
    if "\0" in path:
        raise errors.InvalidArgumentError(f"the path {path!r} holds a NUL character")
    return os.fspath(open_path(path) or path) if open_path else path


@contextlib.contextmanager
def open_for_reading(path: StrPath, open_path: OpenPath | None = None) -> Iterator[BufferedReader]:
    """Open a regular file. A pipe or a device could block for ever, or never end."""
    real_path = permitted(path, open_path)
    with translate_os_errors(path):
        if not stat.S_ISREG(os.stat(real_path).st_mode):
            raise errors.FailedPreconditionError(f"{path} is not a regular file")
        with open(real_path, "rb") as file:
            yield file
