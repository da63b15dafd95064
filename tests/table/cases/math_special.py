import numpy as np

from tests.table.rows import FLOATS, row, sample

EDGES = np.float64([np.nan, -np.inf, -3, -2, -1.25, -1, 0, 1e-10, 0.5, 1, 2, 3, 4.5, np.inf])
FINITE = EDGES[2:-1]
WIDE = (np.float32, np.float64)
BESSEL = [f"Bessel{name}" for name in ("I0", "I0e", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e", "Y0", "Y1")]
INTEGRALS = ("Dawsn", "Expint", "FresnelCos", "FresnelSin", "Spence")

CASES = [
    *(row(op, sample(200, dtype, -6, 6)) for op in ("Erf", "Erfc") for dtype in FLOATS),
    *(row(op, sample(shape)) for op in ("Erf", "Erfc") for shape in ((), (0, 2), (3, 20001))),
    *(row(op, EDGES.astype(dtype)) for op in ("Erfc", "Erfinv", "Ndtri", "Lgamma", "Digamma") for dtype in WIDE),
    row("Erf", EDGES.astype(np.float32)),
    *(row(op, sample(20, dtype, 0.01, 0.99)) for op in ("Erfinv", "Ndtri") for dtype in WIDE),
    *(row(op, sample(20, dtype, 0.1, 20)) for op in ("Lgamma", "Digamma") for dtype in (np.float16, *WIDE)),
    *(
        row(op, sample((3, 1), dtype, 1.1, 6), sample(4, dtype, 0.1, 9))
        for op in ("Igamma", "Igammac", "Zeta")
        for dtype in WIDE
    ),
    *(row(op, FINITE[:, None], FINITE) for op in ("Igamma", "Igammac", "Zeta", "Polygamma")),
    *(row("Polygamma", np.array([[0], [1], [2], [5]], dtype), sample(4, dtype, 0.5, 9)) for dtype in WIDE),
    *(row("Betainc", sample(5, dtype, 0.1, 5), sample((), dtype, 1, 4), sample(5, dtype, 0, 1)) for dtype in WIDE),
    row("Betainc", *(axis.ravel() for axis in np.meshgrid([-1.0, 0, 2], [-1.0, 0, 3], [-1, 0, 0.5, 1, 2]))),
    row("Betainc", 1.0, 2.0, 0.5),
    row("Betainc", sample((2, 3), low=1), sample(3, low=1), 0.5).refuses(),
    *(row(op, sample(20, dtype, 0.1, 6)) for op in (*BESSEL, *INTEGRALS) for dtype in WIDE),
    *(row(op, np.float32([np.nan, -3, -0.5, 1])) for op in (*BESSEL, *INTEGRALS)),
    *(row(op, 0.0) for op in (*BESSEL, *INTEGRALS) if op != "BesselY1"),
    row("BesselI0e", sample(5, np.float16)),
]
