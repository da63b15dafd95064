import gzip
import zlib

import cramjam
import numpy as np

from opwright import String, ops
from opwright.opdefs import protos
from tests.table.rows import COMPLEX, FLOATS, NUMBERS, SIGNED, row, sample, scenario, strings

RAW = strings([[bytes(range(1, 33))], [bytes(range(31, -1, -1))]])
TEXT = b"opwright\0" * 3000 + sample(3000).tobytes()
ZSTD = bytes(cramjam.zstd.compress(TEXT))
REALS = [" 1 ", "\t-0\n", "+1.", ".5", "1E3", "0x1A", "-0x1.8p3", "inf", "-Infinity", "nan", "nan(1)", "1e400", "1e-50"]
NO_INT, NO_TEXT = np.int32([]), np.empty(0, object)


def csv(records, defaults=(NO_INT, 1.5, "none"), **attrs):
    return row("DecodeCSV", records, list(defaults), **attrs)


def tensor_proto(**fields):
    return protos.TensorProto(tensor_shape={"dim": [{"size": 3}]}, **fields).SerializeToString()


def round_trip(x):
    def tensor_round_trip(feed):
        tensor = feed(x)
        serialized = ops.serialize_tensor(tensor)
        return serialized, ops.parse_tensor(serialized, out_type=tensor.dtype)

    return scenario(tensor_round_trip)


CASES = [
    *(row("StringToNumber", REALS, out_type=dtype) for dtype in (np.float32, np.float64)),
    *(
        row("StringToNumber", [[" 1 ", "+007"], [str(np.iinfo(dtype).min), str(np.iinfo(dtype).max)]], out_type=dtype)
        for dtype in (np.int32, np.int64, np.uint32, np.uint64)
    ),
    row("StringToNumber", NO_TEXT),
    *(row("StringToNumber", text).refuses() for text in ("", "1_0", "1\0", "1e", "0x", "+-1", "1 2", "\u0661")),
    *(row("StringToNumber", text, out_type=np.int32).refuses() for text in ("1.0", "0x1", "2147483648", "1_0", "")),
    row("StringToNumber", "-0", out_type=np.uint32).refuses(),
    csv([["1,2.5,a\0", " 2 ,,"], ['"3","1e3","b,""c""\n"', '\r\n4,5,""']]),
    csv('1;NA;"x', field_delim=";", na_value="NA", use_quote_delim=False),
    csv(['x,1,y,2,z,bad"', "x,1,y,2,"], select_cols=[1, 3, 4]),
    csv("1,2,", [np.int64(0), np.float64([]), ["a\0"]]),
    csv(NO_TEXT),
    *(
        csv(record).refuses()
        for record in ("", "1,2", "1,2,3,4", ",2,a", "1.5,2,a", '1,2,a"', '1,2,"a', '1,2,"a"b', "1,2,a\n")
    ),
    csv("1", [[1, 2]]).refuses(),
    csv("1,2,3", field_delim=",,").refuses(),
    *(csv("1,2,3", select_cols=columns).refuses() for columns in ([0, 1], [0, 2, 1], [-1, 0, 1], [0, 1, 3])),
    *(
        row("DecodeRaw", RAW, out_type=dtype, little_endian=little)
        for dtype in (*FLOATS, *SIGNED, *COMPLEX, np.uint8, np.uint16)
        for little in (True, False)
    ),
    row("DecodeRaw", b"\0\1\0", out_type=np.bool_),
    *(row("DecodeRaw", x, out_type=np.int32) for x in (["", ""], NO_TEXT)),
    *(row("DecodeRaw", x, out_type=np.int16).refuses() for x in (["ab", "abcd"], "abc")),
    *(
        row("DecodePaddedRaw", ["abc", "", "abcdefghijk"], 8, out_type=dtype, little_endian=little)
        for dtype in (np.uint8, np.int16, np.float32)
        for little in (True, False)
    ),
    *(row("DecodePaddedRaw", "abc", size, out_type=np.int16).refuses() for size in (3, 0, -2, [2])),
    row("DecodeCompressed", RAW),
    row(
        "DecodeCompressed",
        [zlib.compress(TEXT), b"", zlib.compress(b"a") + b"more", zlib.compress(b"abc")[:-2]],
        compression_type="ZLIB",
    ),
    row("DecodeCompressed", [gzip.compress(TEXT) * 2, gzip.compress(b"")], compression_type="GZIP"),
    row("DecodeCompressed", [ZSTD, bytes(cramjam.zstd.compress(b"a" * 300))], compression_type="ZSTD"),
    *(row("DecodeCompressed", "plain text", compression_type=kind).refuses() for kind in ("ZLIB", "GZIP", "ZSTD", "X")),
    row("DecodeCompressed", ZSTD[:-9], compression_type="ZSTD").refuses(),
    row("DecodeCompressed", gzip.compress(b"a") + b"more", compression_type="GZIP").refuses(),
    *(round_trip(sample((2, 3), dtype)) for dtype in (*NUMBERS, np.bool_)),
    *map(round_trip, [RAW, np.float32(1), sample((0, 2))]),
    row("ParseTensor", tensor_proto(dtype=3, int_val=[1, 2]), out_type=np.int32),
    row("ParseTensor", tensor_proto(dtype=7), out_type=String),
    *(
        row("ParseTensor", serialized, out_type=np.int32).refuses()
        for serialized in (b"\xff", b"", tensor_proto(dtype=1), tensor_proto(dtype=3, tensor_content=b"1234"), [b""])
    ),
]
