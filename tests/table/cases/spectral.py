import numpy as np

from tests.table.rows import COMPLEX, row, sample

PAIRS = ((np.float32, np.complex64), (np.float64, np.complex128))
SHAPE = (2, 3, 4, 5)


def transforms(suffix, rank):
    for op in (f"FFT{suffix}", f"IFFT{suffix}"):
        yield from (row(op, sample(SHAPE, dtype)) for dtype in COMPLEX)
        yield row(op, sample((2, 3, 0), np.complex64))
        yield row(op, sample(SHAPE[: rank - 1], np.complex64)).refuses()
    forward, inverse = f"RFFT{suffix}", f"IRFFT{suffix}"
    for real, complex_ in PAIRS:
        for lengths in ([3, 4, 5], [2, 3, 4]):
            yield row(forward, sample(SHAPE, real), lengths[-rank:], Tcomplex=complex_)
            yield row(inverse, sample(SHAPE, complex_), lengths[-rank:], Treal=real)
    yield row(inverse, sample(SHAPE, np.complex64), [3, 4, 9][-rank:])
    for op, dtype in ((forward, np.float32), (inverse, np.complex64)):
        yield row(op, sample((0, 3, 4, 5), dtype), [3, 4, 4][-rank:])
        yield row(op, sample((3, 4, 0), dtype), [3, 4, 0][-rank:])
        yield row(op, sample(SHAPE, dtype), [3, 4, 10][-rank:]).refuses()
        yield row(op, sample(SHAPE, dtype), [3, 4, -1][-rank:]).refuses()
        yield row(op, sample(SHAPE, dtype), [2] * (rank + 1)).refuses()


CASES = [
    *transforms("", 1),
    *transforms("2D", 2),
    *transforms("3D", 3),
    row("RFFT", sample(4, np.float64), [4]).refuses(),
    row("IRFFT", sample(3, np.complex128), [4]).refuses(),
]
