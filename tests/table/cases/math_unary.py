import numpy as np

from tests.table.rows import COMPLEX, FLOATS, SIGNED, bfloat16, row, sample

EDGES = np.float32([np.nan, -np.inf, -200, -2.5, -1.5, -1, -0.5, 0, 1e-10, 0.5, 1, 1.5, 2.5, 30, 200, np.inf])
ANALYTIC = (
    *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Sin", "Sinh", "Tan", "Tanh"),
    *("Exp", "Expm1", "Inv", "Log", "Log1p", "Neg", "Reciprocal", "Rsqrt", "Sigmoid", "Sign", "Sqrt", "Square"),
)
REAL = ("Abs", "Ceil", "Floor", "IsFinite", "IsInf", "IsNan", "Round")
GRADIENTS = ("InvGrad", "ReciprocalGrad", "RsqrtGrad", "SigmoidGrad", "SqrtGrad", "TanhGrad")

CASES = [
    *(row(op, EDGES) for op in (*ANALYTIC, *REAL, "Rint")),
    *(row(op, sample((2, 4), dtype)) for op in (*ANALYTIC, *REAL) for dtype in (np.float16, bfloat16, np.float64)),
    *(row(op, sample(8, np.complex64)) for op in ANALYTIC),
    *(row(op, np.array([-128, -3, 0, 100], dtype)) for op in ("Abs", "Neg", "Sign", "Square") for dtype in SIGNED[::3]),
    *(row(op, sample(shape, low=1)) for op in ("Sigmoid", "Rsqrt", "Round") for shape in ((), (0, 2))),
    row("Sigmoid", sample((7, 10001), low=-100, high=100)),
    row("Sign", np.complex128([0, 3 + 4j])),
    row("Round", np.int32([-3, 0, 7])),
    row("LogicalNot", [True, False]),
    *(row(op, sample(4, dtype, 0.2), sample(4, dtype)) for op in GRADIENTS for dtype in (*FLOATS[1:3], np.complex128)),
    *(row(op, EDGES[:12].repeat(12), np.tile(EDGES[:12], 12)) for op in GRADIENTS),
    row("TanhGrad", sample(()), sample(())),
    row("SigmoidGrad", sample((2, 3)), sample(3)).refuses(),
    *(
        row(op, sample((2, 3), dtype), Tout=part)
        for op in ("Real", "Imag", "Angle", "ComplexAbs")
        for dtype, part in zip(COMPLEX, FLOATS[2:], strict=True)
    ),
    row("Angle", np.complex64([0, -1, -1j])),
    row("ComplexAbs", np.complex64(3e30 + 4e30j)),
    *(row("Conj", sample(3, dtype)) for dtype in COMPLEX),
    row("Complex", sample((2, 1)), np.float32([1, np.inf])),
    row("Complex", np.float64(1), np.float64(2), Tout=np.complex128),
    row("Complex", sample(2), sample(3)).refuses(),
    row("ComplexAbs", sample(3, np.complex128)).refuses(),
]
