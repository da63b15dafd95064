import numpy as np

from tests.table.rows import bfloat16, row, sample

WIDE = sample((2, 3, 4))
ALIGNMENTS = ("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")

CASES = [
    *(row("Diag", x) for x in (sample(3), sample((2, 3), np.complex64), sample(0, np.int32), [np.inf, np.nan])),
    row("Diag", 1.0).refuses(),
    *(row("DiagPart", sample(shape)) for shape in ((3, 3), (2, 3, 2, 3), (0, 0))),
    *(row("DiagPart", sample(shape)).refuses() for shape in (3, (2, 3), (2, 3, 3, 2))),
    *(row("MatrixDiag", x) for x in (sample((2, 3)), sample(2, bool), sample((2, 0)), sample(1, bfloat16))),
    row("MatrixDiag", 1.0).refuses(),
    row("MatrixDiagV2", WIDE, [-1, 1], -1, -1, 9.0),
    *(row("MatrixDiagV3", WIDE, [-1, 1], -1, -1, 9.0, align=align) for align in ALIGNMENTS),
    *(row("MatrixDiagV3", sample(2), k, *size, 9.0) for k, size in ((1, (-1, -1)), ([-2], (-1, 5)), (0, (4, -1)))),
    *(
        row("MatrixDiagV3", WIDE, k, *size, 9.0).refuses()
        for k, size in (([1, 0], (-1, -1)), ([0, 1], (-1, -1)), (0, (3, 4)), (0, (5, 5)), ([0, 1, 2], (-1, -1)))
    ),
    *(row("MatrixDiagPart", x) for x in (WIDE, sample((4, 2), np.int64), sample((2, 0, 3)))),
    row("MatrixDiagPart", sample(3)).refuses(),
    row("MatrixDiagPartV2", WIDE, [-2, 3], 9.0),
    *(row("MatrixDiagPartV3", WIDE, [-2, 3], 9.0, align=align) for align in ALIGNMENTS),
    *(row("MatrixDiagPartV3", WIDE, k, 9.0) for k in (3, [-1], [1, 1])),
    *(row("MatrixDiagPartV3", WIDE, k, 9.0).refuses() for k in (4, -3, [1, 0], [[0]])),
    row("MatrixSetDiag", WIDE, sample((2, 3))),
    row("MatrixSetDiag", sample((3, 2), bool), sample(2, bool)),
    row("MatrixSetDiag", WIDE, sample(3)).refuses(),
    row("MatrixSetDiagV2", WIDE, sample((2, 4, 3)), [-1, 2]),
    *(row("MatrixSetDiagV3", WIDE, sample((2, 4, 3)), [-1, 2], align=align) for align in ALIGNMENTS),
    row("MatrixSetDiagV3", WIDE, sample((2, 1)), -2),
    *(row("MatrixSetDiagV3", WIDE, sample((2, 3)), k).refuses() for k in (2, 4, [0, 1])),
    *(row("MatrixBandPart", WIDE, *band) for band in ((0, 0), (-1, 0), (1, -7), (3, 4), (np.int64(0), np.int64(2)))),
    row("MatrixBandPart", np.full((2, 2), np.nan, bfloat16), 0, -1),
    row("MatrixBandPart", sample((3, 3), bool), -1, 0),
    *(row("MatrixBandPart", WIDE, *band).refuses() for band in ((4, 0), (0, 5), ([0], 0))),
    row("MatrixBandPart", sample(3), 0, 0).refuses(),
]
