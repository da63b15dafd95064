import pytest

import opwright as ow
from opwright import ops


def test_a_bad_pattern_is_reported_only_by_the_error(capfd):
    with pytest.raises(ow.errors.InvalidArgumentError, match="invalid UTF-8"):
        ops.regex_full_match("a", b"\xff")
    assert capfd.readouterr().err == ""


def test_each_string_has_its_own_byte_order_mark():
    decoded = ops.unicode_decode([b"\xff\xfea\0", b"\xfe\xff\0b"], input_encoding="UTF-16")
    assert decoded.char_values.numpy().tolist() == [97, 98]


def test_an_absurd_width_is_refused():
    with pytest.raises(ow.errors.ResourceExhaustedError, match="2 GiB"):
        ops.as_string(1, width=2**40)


def test_absurd_n_gram_padding_is_refused():
    pads = {"separator": " ", "left_pad": "<", "right_pad": ">", "pad_width": -1}
    with pytest.raises(ow.errors.ResourceExhaustedError, match="2 GiB"):
        ops.string_n_grams(["a"], [0, 1], ngram_widths=[2**30], preserve_short_sequences=False, **pads)
