import numpy as np

from tests.table.rows import row, sample

SHAPES = {"cs": (2, 3), "h": (2, 3), "w": (7, 12), "wci": 3, "wcf": 3, "wco": 3, "b": 12}
GRU_SHAPES = {"x": (2, 4), "h": (2, 3), "w_ru": (7, 6), "w_c": (7, 3), "b_ru": 6, "b_c": 3}
SETTINGS = [{}, {"use_peephole": True}, {"cell_clip": 0.3}, {"cell_clip": -1.0}]
MISFITS = [{"cs": (1, 3)}, {"h": (2, 4)}, {"w": (6, 12)}, {"b": 8}]


def arrays(shapes, dtype=np.float32):
    return [sample(shape, dtype, -1, 1 + index / 9) for index, shape in enumerate(shapes.values())]


def cell(dtype=np.float32, shapes=None, **attrs):
    return row("LSTMBlockCell", *arrays({"x": (2, 4)} | SHAPES | (shapes or {}), dtype), **attrs)


def block(op, length=3, dtype=np.float32, shapes=None, **attrs):
    return row(op, np.int64(length), *arrays({"x": (3, 2, 4)} | SHAPES | (shapes or {}), dtype), **attrs)


BLOCKS = ("BlockLSTM", "BlockLSTMV2")
CASES = [
    *(cell(**attrs) for attrs in SETTINGS),
    cell(forget_bias=0.5),
    cell(np.float16),
    cell(shapes={"wci": 1}),
    *(cell(shapes=shapes).refuses() for shapes in MISFITS),
    cell(shapes={"x": (0, 4), "cs": (0, 3), "h": (0, 3)}).refuses(),
    *(block(op, **attrs) for op in BLOCKS for attrs in SETTINGS),
    block("BlockLSTM", forget_bias=0.0),
    block("BlockLSTMV2", dtype=np.float16),
    # TensorFlow sets only cs and h past the length.
    *(block("BlockLSTM", length).up_to(lambda results: results[1::5]) for length in (0, 2)),
    *(block("BlockLSTM", length).refuses() for length in (-1, 4)),
    *(block("BlockLSTMV2", shapes=shapes).refuses() for shapes in (*MISFITS, {"wci": 1}, {"x": (2, 4)})),
    row("GRUBlockCell", *arrays(GRU_SHAPES)),
    *(
        row("GRUBlockCell", *arrays(GRU_SHAPES | shapes)).refuses()
        for shapes in ({"h": (1, 3)}, {"w_ru": (7, 5)}, {"w_c": (6, 3)}, {"b_ru": 1}, {"b_c": 1})
    ),
]
