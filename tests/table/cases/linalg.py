import numpy as np

from tests.table.rows import COMPLEX, FLOATS, row, sample

DTYPES = (np.float32, np.float64, *COMPLEX)
FLAGS = (False, True)
SINGULAR = np.float32([[1, 2], [2, 4]])
WITH_NAN = np.float32([[[2, 1], [1, 3]], [[1, np.nan], [np.nan, 1]]])
EMPTY = (sample((0, 3, 3)), sample((2, 0, 0)))
NOT_SQUARE = (sample((2, 3)), sample(3))


def regular(dtype=np.float32, shape=(2, 4, 4)):
    """Well conditioned, and in need of pivoting."""
    return (sample(shape, dtype, -1, 1) + 4 * np.eye(*shape[-2:])[::-1]).astype(dtype)


def positive_definite(dtype):
    """In its lower triangle. The upper one must not be read."""
    return (sample((2, 4, 4), dtype, -1, 1) * (1 - np.eye(4)) + np.diag([5, 7, 9, 11])).astype(dtype)


def magnitudes(results):
    return [np.abs(array) for array in results]


def lower_triangles(results):
    """Where Cholesky fails, TensorFlow leaves the upper one uninitialised."""
    return [np.tril(array) for array in results]


def values_only(results):
    """The other outputs are uninitialised in TensorFlow."""
    return results[:1]


def eigen(results):
    values, vectors = results
    return [
        np.sort(values),
        (vectors * values[..., None, :]) @ np.linalg.inv(vectors),
        np.linalg.norm(vectors, axis=-2),
    ]


def singular(results):
    s, u, v = results
    inner = s.shape[-1]
    product = (u[..., :inner] * s[..., None, :]) @ v[..., :inner].conj().mT
    return [s, product, u.conj().mT @ u, v.conj().mT @ v]


def einsum(equation, *shapes, dtype=np.float32):
    return row("Einsum", [sample(shape, dtype) for shape in shapes], equation=equation)


SQUARE_OPS = ("Cholesky", "MatrixInverse", "MatrixDeterminant", "LogMatrixDeterminant", "Lu", "SelfAdjointEigV2")

CASES = [
    *(row(op, matrices) for op in (*SQUARE_OPS, "Qr", "Svd") for matrices in EMPTY),
    *(row(op, matrix).refuses() for op in SQUARE_OPS for matrix in NOT_SQUARE),
    *(row("Cholesky", positive_definite(dtype)) for dtype in DTYPES),
    row("Cholesky", np.float32([[[2, 1], [1, 3]], [[1, 2], [2, 1]]])).up_to(lower_triangles),
    *(row(op, regular(d)) for op in ("MatrixDeterminant", "LogMatrixDeterminant", "Lu") for d in DTYPES),
    *(row(op, m) for op in ("MatrixDeterminant", "LogMatrixDeterminant") for m in (SINGULAR, WITH_NAN)),
    row("Lu", sample((9, 9), np.float64), output_idx_type=np.int64),
    row("Lu", SINGULAR).refuses(),
    row("Lu", np.float32([[np.nan, 1], [1, 1]])).refuses(),
    *(row("MatrixInverse", regular(dtype), adjoint=dtype in COMPLEX) for dtype in (np.float16, *DTYPES)),
    row("MatrixInverse", SINGULAR).refuses(),
    row("MatrixInverse", WITH_NAN),
    *(row("MatrixSolve", regular(d), sample((2, 4, 3), d), adjoint=flag) for d in DTYPES for flag in FLAGS),
    row("MatrixSolve", SINGULAR, sample((2, 0))),
    row("MatrixSolve", SINGULAR, sample((2, 1))).refuses(),
    row("MatrixSolve", WITH_NAN, sample((2, 2, 1))),
    *(row("MatrixSolve", regular(), sample(shape)).refuses() for shape in ((4, 3), (1, 4, 3), (2, 3, 3))),
    *(
        row("MatrixTriangularSolve", positive_definite(d), sample((3, 1, 4, 2), d), lower=lower, adjoint=adjoint)
        for d in (np.float32, np.complex128)
        for lower in FLAGS
        for adjoint in FLAGS
    ),
    row("MatrixTriangularSolve", np.float32([[2, np.nan], [1, 3]]), sample((2, 1))),
    row("MatrixTriangularSolve", np.float32([[2, 0], [1, 0]]), sample((2, 1))),
    row("MatrixTriangularSolve", sample((0, 0)), sample((0, 2))),
    *(row("MatrixTriangularSolve", regular(), sample(shape)).refuses() for shape in (4, (3, 4, 1), (3, 3))),
    *(
        row("MatrixSolveLs", regular(d, (2, *shape)), sample((2, shape[0], 2), d), l2, fast=fast)
        for d in (np.float32, np.complex128)
        for shape in ((5, 3), (3, 5))
        for l2, fast in ((0.0, True), (0.5, True), (0.5, False))
    ),
    row("MatrixSolveLs", SINGULAR, sample((2, 1)), 0.0, fast=False),
    row("MatrixSolveLs", np.zeros((3, 2), np.float32), sample((3, 1)), 0.0).refuses(),
    row("MatrixSolveLs", regular(), sample((2, 4, 1)), -1.0).refuses(),
    row("MatrixSolveLs", regular(), sample((2, 3, 1)), 0.0).refuses(),
    *(row("Qr", sample(shape), full_matrices=full) for shape in ((2, 4, 3), (3, 4), (3, 0)) for full in FLAGS),
    *(row("Qr", sample((4, 3), dtype)) for dtype in (np.float64, *COMPLEX)),
    *(row(op, sample(3)).refuses() for op in ("Qr", "Svd")),
    *(row("Svd", sample((2, 4, 3), dtype)).up_to(singular) for dtype in DTYPES),
    *(row("Svd", sample(shape), full_matrices=True).up_to(singular) for shape in ((5, 2), (2, 5), (3, 0))),
    row("Svd", sample((2, 3, 4)), compute_uv=False).up_to(values_only),
    row("Svd", WITH_NAN).up_to(values_only),
    *(row("SelfAdjointEigV2", positive_definite(dtype)).up_to(magnitudes) for dtype in DTYPES),
    row("SelfAdjointEigV2", sample((3, 3)), compute_v=False).up_to(values_only),
    row("SelfAdjointEigV2", WITH_NAN).refuses(),
    *(row("Eig", sample((2, 3, 3), dtype), Tout=dtype).up_to(eigen) for dtype in COMPLEX),
    row("Eig", positive_definite(np.float64), Tout=np.complex128).up_to(eigen),
    row("Eig", np.float32([[0, -1], [1, 0]]), Tout=np.complex64).up_to(eigen),
    row("Eig", np.diag(np.float32([3, -5, 1])), Tout=np.complex64),
    row("Eig", np.float32([[1, 2], [3, -4]]), Tout=np.complex64, compute_v=False).up_to(values_only),
    *(row("Eig", matrices, Tout=np.complex64) for matrices in EMPTY),
    *(row("Eig", matrices, Tout=np.complex64).refuses() for matrices in (WITH_NAN, sample((2, 3)))),
    *(einsum("bij,bjk->bik", (2, 2, 3), (2, 3, 4), dtype=dtype) for dtype in (*FLOATS, np.complex64, np.int32)),
    einsum("abc,cde->abde", (2, 3, 4), (4, 2, 3)),
    einsum("aecd,abcd->acbe", (2, 3, 2, 4), (2, 5, 2, 4)),
    einsum("...ij,...jk->...ik", (2, 1, 2, 3), (4, 3, 2)),
    einsum("i...,i->...", (3, 2, 2), (3,)),
    einsum("i,j->ji", (2,), (3,)),
    einsum(",->", (), ()),
    einsum("ij,jk->ik", (2, 0), (0, 3)),
    einsum("iji,k->kjj", (2, 3, 2), (4,)),
    *(einsum(equation, (3, 3)) for equation in ("ii->", "ii->i", "ij->ij", "ij->ji", "ij->jj", "...->...")),
    einsum("ij,jk->ik", (2, 1), (3, 2)).refuses(),
    einsum("...i,...i->...", (2, 3), (4, 3)).refuses(),
    *(einsum(text, (2, 3)).refuses() for text in ("ii->i", "ij", "ij->k", "i->i", "...j->j", "ij,j->i", "i.j->i")),
    einsum("i,i,i->i", (2,), (2,), (2,)).refuses(),
    row("Eig", sample((2, 2), np.float64), Tout=np.complex64).refuses(),
]
