"""Turns whatever a kernel raised into an OpError that says where."""

from opwright.opdefs import errors

_TRANSLATIONS: tuple[tuple[type[Exception] | tuple[type[Exception], ...], type[errors.OpError]], ...] = (
    ((MemoryError, RecursionError), errors.ResourceExhaustedError),
    (NotImplementedError, errors.UnimplementedError),
    (FileNotFoundError, errors.NotFoundError),
    (PermissionError, errors.PermissionDeniedError),
    (OSError, errors.FailedPreconditionError),
    ((ValueError, IndexError, TypeError, ArithmeticError), errors.InvalidArgumentError),
)
_MAX_CALLERS = 8


def blame(error: Exception, culprit: str, origin: str = "") -> errors.OpError:
    """The error to raise in place of `error`. One that an inner node was blamed for gains a line for its caller."""
    built = f", built at {origin}" if origin else ""
    depth = getattr(error, "_depth", 0)
    if depth:
        message = f"{error}\n  inside {culprit}{built}" if depth <= _MAX_CALLERS else str(error)
    else:
        reason = str(error) if isinstance(error, errors.OpError | ValueError | OSError) else repr(error)
        message = f"{culprit}: {reason}" + (f"\n  built at {origin}" if origin else "")
    if isinstance(error, errors.OpError):
        translated, cause = type(error)(message), error.__cause__
    else:
        error_class = next((ours for theirs, ours in _TRANSLATIONS if isinstance(error, theirs)), errors.OpError)
        translated, cause = error_class(message), error
    translated.__cause__ = cause
    translated._depth = depth + 1  # type: ignore[attr-defined]
    return translated
