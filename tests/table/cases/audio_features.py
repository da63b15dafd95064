import struct

import numpy as np

from tests.table.rows import row, sample


def chunk(name, content, claimed=None):
    return name + struct.pack("<I", len(content) if claimed is None else claimed) + content


def wav(*, encoding=1, bits=16, rate=8000, extension=b"", before=b"", between=b"", after=b"", claimed=None):
    layout = struct.pack("<HHIIHH", encoding, 2, 8000, rate * bits // 4, bits // 4, bits) + extension
    data = chunk(b"data", np.int16([0, 1, -32768, 32767, 5, -6]).tobytes(), claimed)
    return chunk(b"RIFF", b"WAVE" + before + chunk(b"fmt ", layout) + between + data + after)


POWER = sample((2, 3, 257), low=0, high=9)

CASES = [
    *(row("DecodeWav", wav(), desired_channels=c, desired_samples=n) for c, n in [(-1, -1), (1, 2), (4, 5), (0, 0)]),
    row("DecodeWav", wav(extension=b"\0\0", before=chunk(b"JUNK", b"1234"), between=chunk(b"LIST", b"12"))),
    row("DecodeWav", wav(after=chunk(b"id3 ", b"12", 99))),
    *(
        row("DecodeWav", contents).refuses()
        for contents in [
            b"",
            b"OggS" + bytes(60),
            wav()[:30],
            wav()[:36],
            wav()[:-1],
            wav(encoding=3),
            wav(bits=8),
            wav(rate=1),
            wav(claimed=2**31 - 4),
            wav(claimed=2**32 - 1),
            wav(after=b"\0"),
            wav(after=chunk(b"data", b"")),
            wav(before=chunk(b"LIST", b"12")),
            [wav()],
        ]
    ),
    row("DecodeWav", wav(), desired_samples=-2).refuses(),
    row("EncodeWav", sample((9, 2)), 44100),
    row("EncodeWav", np.float32([[0.5, -0.5, 1.5, -2.5, 0.49999997, np.inf, -np.inf, np.nan]]).T / 32768, 1),
    row("EncodeWav", sample((0, 1)), 8000),
    *(row("EncodeWav", sample(shape), rate).refuses() for shape, rate in [(3, 1), ((3, 0), 1), ((3, 1), 0)]),
    *(
        row("AudioSpectrogram", sample((100, 2)), window_size=size, stride=stride, magnitude_squared=squared)
        for size, stride in [(16, 8), (30, 7), (2, 40), (100, 1), (101, 1)]
        for squared in (False, True)
    ),
    row("AudioSpectrogram", sample((9, 0)), window_size=4, stride=1),
    *(row("AudioSpectrogram", sample((9, 1)), window_size=n, stride=s).refuses() for n, s in [(1, 1), (4, 0)]),
    row("AudioSpectrogram", sample(9), window_size=4, stride=1).refuses(),
    *(row("Mfcc", POWER, rate) for rate in (16000, 8000, 44100, 4000)),
    row("Mfcc", POWER, 16000, lower_frequency_limit=0.0, upper_frequency_limit=7600.5, dct_coefficient_count=40),
    row("Mfcc", POWER[..., :9], 16000, filterbank_channel_count=20, dct_coefficient_count=1),
    row("Mfcc", POWER * 0, 16000),
    row("Mfcc", POWER[:, :0], 16000),
    row("Mfcc", POWER, 0).refuses(),
    row("Mfcc", POWER[0], 16000).refuses(),
    row("Mfcc", POWER[..., :1], 16000).refuses(),
    row("Mfcc", POWER, 16000, dct_coefficient_count=41).refuses(),
    row("Mfcc", POWER, 16000, lower_frequency_limit=5000.0).refuses(),
]
