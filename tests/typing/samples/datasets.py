from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import opwright as ow
from opwright import Tensor, ops

F32 = Tensor[np.float32]
I32 = Tensor[np.int32]
I64 = Tensor[np.int64]


def dtypes_follow(x: F32, labels: NDArray[np.int32]) -> None:
    rows = ow.Dataset.from_tensor_slices(x)
    assert_type(rows, ow.Dataset[F32])
    assert_type(rows.map(lambda row: row * row).filter(lambda row: row > 0.0).batch(2), ow.Dataset[F32])
    assert_type(rows.map(lambda row: ops.cast(row, DstT=np.int32)), ow.Dataset[I32])
    assert_type(rows.zip(ow.Dataset.range(3), rows), ow.Dataset[tuple[F32, I64, F32]])
    assert_type(next(iter(ow.Dataset.from_tensor_slices({"x": x})))["x"], F32)
    pairs = ow.Dataset.from_tensor_slices((x, labels)).shuffle(8, seed=1).repeat().take(3)
    assert_type(pairs.map(lambda row, label: (label, row)), ow.Dataset[tuple[I32, F32]])
    assert_type(pairs.filter(lambda row, label: label > 0), ow.Dataset[tuple[F32, I32]])
    for row, number in rows.zip(ow.Dataset.range(3)).batch(2):
        assert_type(row, F32)
        assert_type(number, I64)


def mistakes(rows: ow.Dataset[F32]) -> None:
    def of_integers(n: I32) -> I32:
        return n

    rows.map(of_integers)  # rejected: the function takes another dtype
    rows.batch(1.5)  # rejected: a size is an integer
