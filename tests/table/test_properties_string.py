import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.table.harness import check_against_tensorflow
from tests.table.rows import row, strings

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)


def text(*pieces, most=6):
    return st.lists(st.sampled_from(pieces), max_size=most).map(b"".join)


def texts(*pieces, most=6):
    return st.lists(text(*pieces, most=most), min_size=1, max_size=4).map(strings)


UTF8_PIECES = (b"a", b"\0", b"\x80", b"\xbf", b"\xc2", b"\xe0", b"\xed", b"\xf0", b"\xf4", "é".encode(), "😀".encode())


@seeded
@given(texts(b"a", b" ", b",", b"\t", b"\0"), text(b" ", b",", b"a", most=2), st.integers(-2, 3), st.booleans())
def test_splitting(tf, x, separator, maxsplit, skip_empty):
    check_against_tensorflow(tf, row("StringSplitV2", x, separator, maxsplit=maxsplit))
    check_against_tensorflow(tf, row("StringSplit", x, separator, skip_empty=skip_empty))


@seeded
@given(
    text(b"a", b"\0", "é".encode(), "😀".encode()),
    st.integers(-5, 5),
    st.integers(-2, 5),
    st.sampled_from(["BYTE", "UTF8_CHAR"]),
)
def test_substrings(tf, x, pos, length, unit):
    check_against_tensorflow(tf, row("Substr", x, pos, length, unit=unit))


@seeded
@given(texts(*UTF8_PIECES), st.sampled_from(["replace", "ignore", "strict"]), st.booleans())
def test_decoding_malformed_utf8(tf, x, errors, controls):
    attrs = {"input_encoding": "UTF-8", "errors": errors, "replace_control_characters": controls}
    check_against_tensorflow(tf, row("UnicodeDecodeWithOffsets", x, **attrs))


@seeded
@given(
    texts(b"b", b" ", *UTF8_PIECES),
    st.lists(st.sampled_from(["a", "b*", "(a|é)", ".", "^", "$", r"\b", "|", "[a-b ]", "(b)?"]), max_size=3),
    text(b"x", rb"\0", rb"\1", b"\\", most=3),
    st.booleans(),
)
def test_regex_replacement(tf, x, pattern, rewrite, every):
    check_against_tensorflow(tf, row("RegexReplace", x, "".join(pattern), rewrite, replace_global=every))


@seeded
@given(
    st.lists(st.integers(0, 4), max_size=3), st.lists(st.integers(1, 5), max_size=3), st.integers(-1, 3), st.booleans()
)
def test_n_grams(tf, lengths, widths, pad_width, preserve):
    data, splits = strings(list("abcdefghijkl"))[: sum(lengths)], np.cumsum([0, *lengths])
    attrs = {"separator": " ", "left_pad": "<", "right_pad": ">", "pad_width": pad_width, "ngram_widths": widths}
    check_against_tensorflow(tf, row("StringNGrams", data, splits, preserve_short_sequences=preserve, **attrs))


@seeded
@given(text(b"a", b",", b",", b'"', b'""', b"\n", b" ", most=7), st.sampled_from([[], [0, 1], [1, 2]]), st.booleans())
def test_csv_quoting(tf, record, columns, use_quotes):
    check_against_tensorflow(tf, row("DecodeCSV", record, ["x", "y"], select_cols=columns, use_quote_delim=use_quotes))


@seeded
@given(
    text(b"1", b"0", b"9", b".", b"e", b"-", b"+", b" ", b"0x", b"p", b"inf", b"_", most=4),
    st.sampled_from([np.float32, np.float64, np.int32, np.uint64]),
)
def test_number_syntax(tf, x, dtype):
    check_against_tensorflow(tf, row("StringToNumber", x, out_type=dtype))
