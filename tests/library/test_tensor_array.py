import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opwright as ow
from opwright import ops

X = np.arange(6.0).reshape(3, 2)


def filled(count, element):
    start = (0, ow.TensorArray(np.float64, count))
    return ow.while_loop(lambda i, _: i < count, lambda i, rows: (i + 1, rows.write(i, element(i))), start)[1]


def test_a_write_leaves_the_earlier_array_as_it_was(run):
    def versions(x):
        first = ow.TensorArray(np.float64, 2).write(0, x[0])
        return first.write(1, x[1]).stack(), first.write(np.int64(0), [7, 7]).read(0), first.stack()

    assert [each.tolist() for each in run(versions, X)] == [[[0, 1], [2, 3]], [7, 7], [[0, 1], [0, 0]]]


def ragged(x, count):
    return filled(count, lambda i: x[: i + 1]).concat()


def test_elements_of_different_lengths_concatenate(run, run_in_tensorflow):
    for runner in (run, run_in_tensorflow):
        assert_array_equal(runner(ragged, X, np.int32(2)), X[[0, 0, 1]])


def test_an_empty_array_stacks_and_concatenates(run):
    stacked, joined = run(lambda: (lambda rows: (rows.stack(), rows.concat()))(ow.TensorArray(np.float64, 0)))
    assert (stacked.size, joined.size) == (0, 0)


def test_shapes_are_known_after_a_loop():
    with ow.Graph():
        x = ops.placeholder(dtype=np.float64, shape=[None, 2])
        rows = filled(3, lambda i: x[i])
        assert (rows.stack().shape, rows.read(0).shape) == ((3, 2), (2,))
        assert rows.write(0, np.ones(5)).read(1).shape == (None,)


def test_an_array_passes_through_a_traced_function():
    double = ow.function(lambda rows, i: rows.write(i, rows.read(i) * 2))
    rows = filled(3, lambda i: ow.constant(X)[i])
    assert_array_equal(double(double(rows, np.int32(1)), np.int32(2)).stack(), X * [[1], [2], [2]])
    assert len(double._traces) == 1


def test_strings(run):
    assert run(lambda: ow.TensorArray(ow.String, 2).write(0, "a").write(1, "b").stack()).tolist() == [b"a", b"b"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda rows: rows.write(0, ow.constant(1.0)), TypeError, "expected float64, got float32"),
        (lambda rows: rows.write(0, np.float32(1)), TypeError, "expected float64, got float32"),
        (lambda rows: rows.read(0.5), TypeError, "integer"),
        (lambda rows: rows.write(2, 1.0).stack(), ow.errors.InvalidArgumentError, "2"),
        (lambda rows: rows.write(0, 1.0).concat(), ValueError, "use stack"),
        (lambda rows: ow.TensorArray(np.float64, -1), ValueError, "negative"),
        (
            lambda rows: ow.while_loop(lambda _: True, lambda _: (ow.TensorArray(np.int32, 2),), (rows,)),
            TypeError,
            "float64.*in init.*int32",
        ),
    ],
)
def test_mistakes_are_named(call, error, message, run):
    with pytest.raises(error, match=message):
        run(lambda: call(ow.TensorArray(np.float64, 2)))
