import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import Case, Typed, bfloat16, row, sample

X = sample((4, 3), low=-4, high=4)
TIES = np.arange(-9, 10, dtype=np.float32) / 2
LOWS, HIGHS = np.float32([-1, 0.5, -3]), np.float32([2, 3, -0.5])
MODES = ("MIN_COMBINED", "MIN_FIRST", "SCALED")
LEVELS = {
    ow.QInt8: [-128, -3, 0, 127],
    ow.QUInt8: [0, 3, 128, 255],
    ow.QInt16: [-32768, 5, 32767],
    ow.QUInt16: [0, 5, 65535],
    ow.QInt32: [-(2**31), 5, 2**30],
}
CHANNELS = Typed([[-128, 0, 9], [5, 127, -7]], ow.QInt8)


def dequantized_by_channel(mode, axis=1):
    """TensorFlow takes an axis only for an input of known rank."""

    def build(feed):
        levels = ops.ensure_shape(feed(CHANNELS.value, CHANNELS.dtype), shape=[None, None])
        return ops.dequantize(levels, feed(LOWS), feed(HIGHS), mode=mode, axis=axis)

    return Case("Dequantize", build, is_eager=True)


CASES = [
    *(row("QuantizeV2", X, -3.0, 2.5, T=dtype, mode=mode) for dtype in [*LEVELS][:4] for mode in MODES),
    *(row("QuantizeV2", X, -5.0, 6.0, T=ow.QInt32, mode=mode) for mode in MODES),
    *(row("QuantizeV2", TIES, -128.0, 127.0, T=ow.QInt8, mode=mode) for mode in MODES),
    row("QuantizeV2", TIES, -127.0, 127.0, T=ow.QInt8, mode="SCALED", round_mode="HALF_TO_EVEN", narrow_range=True),
    *(row("QuantizeV2", X, LOWS, HIGHS, T=ow.QInt8, mode=mode, axis=1) for mode in ("MIN_COMBINED", "SCALED")),
    row("QuantizeV2", X, 0.0, 0.0, T=ow.QUInt8, ensure_minimum_range=0.5),
    row("QuantizeV2", X, -2.0, -1.0, T=ow.QUInt8, mode="SCALED", narrow_range=True),
    row("QuantizeV2", X, 1.0, 2.0, T=ow.QUInt8),
    row("QuantizeV2", X, 2.0, 1.0, T=ow.QUInt8).refuses(),
    row("QuantizeV2", X, LOWS, HIGHS, T=ow.QUInt8).refuses(),
    row("QuantizeV2", X, LOWS, HIGHS, T=ow.QUInt8, axis=0).refuses(),
    row("QuantizeV2", X, LOWS, HIGHS, T=ow.QUInt8, mode="MIN_FIRST", axis=1).refuses(),
    row("QuantizeV2", X, 0.0, 1.0, T=ow.QUInt8, round_mode="HALF_TO_EVEN").refuses(),
    *(row("Dequantize", Typed(x, dtype), -3.0, 2.5, mode=mode) for dtype, x in LEVELS.items() for mode in MODES),
    dequantized_by_channel("MIN_COMBINED"),
    dequantized_by_channel("SCALED"),
    dequantized_by_channel("MIN_FIRST").refuses(),
    dequantized_by_channel("SCALED", axis=0).refuses(),
    row("Dequantize", CHANNELS, -3.0, 2.0, mode="SCALED", narrow_range=True),
    row("Dequantize", CHANNELS, 2.0, 2.0, mode="MIN_FIRST"),
    row("Dequantize", CHANNELS, -3.0, 2.0, dtype=bfloat16),
    row("Dequantize", CHANNELS, -3.0, 2.0, mode="SCALED", dtype=bfloat16).refuses(),
    row("Dequantize", CHANNELS, LOWS, HIGHS).refuses(),
    row("FakeQuantWithMinMaxArgs", X),
    row("FakeQuantWithMinMaxArgs", TIES, min=-3.5, max=3.5, num_bits=3),
    row("FakeQuantWithMinMaxArgs", X, min=0.5, max=3.0, num_bits=16, narrow_range=True),
    row("FakeQuantWithMinMaxArgs", X, min=1.0, max=1.0).refuses(),
    *(row("FakeQuantWithMinMaxArgs", X, num_bits=bits).refuses() for bits in (1, 17)),
    *(row("FakeQuantWithMinMaxVars", X, *bounds, num_bits=4) for bounds in ((-1.0, 3.0), (-3.0, -1.0), (0.0, 0.0))),
    row("FakeQuantWithMinMaxVars", TIES, -5.0, 1.0, num_bits=3),
    row("FakeQuantWithMinMaxArgs", TIES, min=-5.0, max=1.0, num_bits=3),
    row("FakeQuantWithMinMaxVars", X, LOWS, HIGHS).refuses(),
    row("FakeQuantWithMinMaxVarsPerChannel", X, LOWS, HIGHS, narrow_range=True),
    row("FakeQuantWithMinMaxVarsPerChannel", X, [0.0, -1.0, 0.0], [0.0, 1.0, 2.0]),
    row("FakeQuantWithMinMaxVarsPerChannel", X.T, LOWS, HIGHS).refuses(),
    row("FakeQuantWithMinMaxArgsGradient", sample((4, 3)), X, min=-1.0, max=2.0),
    row("FakeQuantWithMinMaxArgsGradient", sample(3), X).refuses(),
    *(row("FakeQuantWithMinMaxVarsGradient", sample((4, 3)), X, *bounds) for bounds in ((-1.0, 2.0), (0.0, 0.0))),
    row("FakeQuantWithMinMaxVarsPerChannelGradient", sample((4, 3)), X, LOWS, HIGHS, num_bits=3),
    *(row("QuantizeAndDequantizeV2", X.astype(dtype), 0, 0, num_bits=4) for dtype in (np.float32, np.float64)),
    *(row("QuantizeAndDequantizeV2", X.astype(dtype), -1, 3, range_given=True) for dtype in (np.float32, np.float64)),
    *(
        row("QuantizeAndDequantizeV2", TIES, -8, 7, range_given=True, num_bits=4, round_mode=mode)
        for mode in ("HALF_TO_EVEN", "HALF_UP")
    ),
    row("QuantizeAndDequantizeV2", X, 0, 0, signed_input=False),
    row("QuantizeAndDequantizeV2", X, LOWS, HIGHS, axis=1, narrow_range=True),
    *(row("QuantizeAndDequantizeV2", x, 0.0, 0.0) for x in (np.zeros(2, np.float32), sample(0), 1.5)),
    row("QuantizeAndDequantizeV2", X, 2, 1, range_given=True).refuses(),
    row("QuantizeAndDequantizeV2", X, 0, 0, num_bits=62).refuses(),
    row("QuantizeAndDequantizeV2", X, 0, 0, axis=2).refuses(),
    row("QuantizeAndDequantizeV3", X, -1, 3, 5),
    row("QuantizeAndDequantizeV3", X, LOWS, HIGHS, 3, axis=1, signed_input=False),
    row("QuantizeAndDequantizeV3", X, 0, 0, 3, range_given=False, narrow_range=True),
    *(row("QuantizeAndDequantizeV3", X, -1, 3, bits).refuses() for bits in (0, [8])),
    row("QuantizeAndDequantizeV4", X, LOWS, HIGHS, range_given=True, axis=1).like(
        row("QuantizeAndDequantizeV3", X, LOWS, HIGHS, 8, axis=1)
    ),
    row("QuantizeAndDequantizeV4", X, -1, 3, range_given=True, round_mode="HALF_UP"),
    row("QuantizeAndDequantizeV4", X, [-1], [3], range_given=True).refuses(),
    row("QuantizeAndDequantizeV4", X, LOWS, HIGHS, range_given=True, axis=0).refuses(),
]
