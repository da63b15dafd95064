import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright.opdefs import protos
from opwright.opdefs.tensor_protos import decode_tensor, encode_tensor
from tests.table.rows import NUMBERS, sample, strings


def tensor_proto(dtype, shape, **fields):
    return protos.TensorProto(dtype=dtype, tensor_shape={"dim": [{"size": size} for size in shape]}, **fields)


@pytest.mark.parametrize("shape", [(), (1,), (0, 2), (2, 3)])
@pytest.mark.parametrize("dtype", [*NUMBERS, np.bool_, ow.String])
def test_tensors_pass_to_and_from_tensorflow(tf, dtype, shape):
    array = strings(np.full(shape, "a\0é", object)) if dtype is ow.String else sample(shape, dtype)
    theirs = tf.make_tensor_proto(array, tf.as_dtype(array.dtype))
    np.testing.assert_array_equal(
        decode_tensor(protos.TensorProto.FromString(theirs.SerializeToString())), array, strict=True
    )
    encode_tensor(array, ours := protos.TensorProto())
    np.testing.assert_array_equal(
        tf.make_ndarray(type(theirs).FromString(ours.SerializeToString())), array, strict=True
    )


def test_a_short_list_repeats_its_last_value_and_an_empty_one_means_zeros():
    assert decode_tensor(tensor_proto("DT_INT32", [4], int_val=[1, 2])).tolist() == [1, 2, 2, 2]
    assert decode_tensor(tensor_proto("DT_STRING", [2])).tolist() == [b"", b""]


def test_packed_strings_are_read():
    assert decode_tensor(tensor_proto("DT_STRING", [2], tensor_content=b"\x01\x02abc")).tolist() == [b"a", b"bc"]


def test_a_constant_past_the_limit_is_refused():
    with pytest.raises(ow.errors.ResourceExhaustedError, match="2 GiB"):
        decode_tensor(tensor_proto("DT_FLOAT", [2**20, 2**20], float_val=[1]))


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 23), st.lists(st.integers(-1, 4), max_size=3), st.binary(max_size=24))
def test_any_content_is_read_whole_or_refused(dtype, shape, content):
    try:
        array = decode_tensor(tensor_proto(dtype, shape, tensor_content=content))
    except ow.errors.OpError:
        return
    assert list(array.shape) == shape
