import ast

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from opwright.generator.escaping import docstring, string_literal
from opwright.generator.naming import Namespace, snake_case


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Conv2D", "conv2d"),
        ("AvgPool3DGrad", "avg_pool3d_grad"),
        ("Conv3DBackpropInputV2", "conv3d_backprop_input_v2"),
        ("FFT2D", "fft2d"),
        ("SpaceToBatchND", "space_to_batch_nd"),
        ("TopKV2", "top_k_v2"),
        ("CudnnRNNV3", "cudnn_rnn_v3"),
        ("BesselI0e", "bessel_i0e"),
        ("L2Loss", "l2_loss"),
        ("TFRecordDataset", "tf_record_dataset"),
    ],
)
def test_snake_case_keeps_dimensions_and_acronyms_whole(name, expected):
    assert snake_case(name) == expected


def test_a_good_name_is_never_lost_to_a_repaired_one():
    names = Namespace(["name"]).claim_all(["in", "in_", "my-x", "my_x", "name", "2d"])
    assert names == {"in": "in__", "in_": "in_", "my-x": "my_x_", "my_x": "my_x", "name": "name_", "2d": "x2d"}


@given(st.lists(st.text(), unique=True))
def test_any_texts_become_distinct_public_parameters(texts):
    names = Namespace().claim_all(texts).values()
    compile(f"lambda {', '.join(names)}: 0", "<names>", "eval")
    assert len(names) == len(texts) and not any(name.startswith("_") for name in names)


awkward_text = st.text(st.sampled_from("\"'\\\n\r\0 N{}\u2028\u202e\udc80") | st.characters())


@given(awkward_text)
def test_a_string_literal_gives_its_text_back(text):
    assert ast.literal_eval(string_literal(text).encode().decode()) == text


@given(awkward_text)
@example('ends in """')
@example('a """"" b \\"')
def test_a_docstring_gives_its_text_back(text):
    assert ast.literal_eval(docstring(text).encode().decode()).strip() == text.strip()
