import copy
import pickle

import numpy as np
import pytest

import opwright as ow
from opwright import ops


def test_each_use_reads_the_value_of_that_moment(run):
    variable = ow.Variable([1.0, 2.0])

    def steps(x):
        before = variable.read()
        return before, variable.assign(x), variable.assign_add([1, 1]), variable.assign_sub(x), variable * 5

    assert [each.tolist() for each in run(steps, np.float32([3, 4]))] == [[1, 2], [3, 4], [4, 5], [1, 1], [5, 5]]
    assert variable.numpy().tolist() == [1, 1]


def test_functions_and_sessions_share_the_storage():
    count = ow.Variable(0)
    with ow.Graph() as graph:
        increment = count.assign_add(1)
        ow.Session(graph).run(increment)
        assert count.numpy() == 1
    ow.Session(graph).run(increment)
    assert int(ow.function(lambda: count.assign_add(1))()) == int(count) == 3


def test_no_array_of_the_callers_is_kept():
    array = np.zeros(2, np.float32)
    first, second, third = (ow.Variable(array) for _ in range(3))
    second.assign(array)
    store = ow.function(third.assign)
    store(array), store(array)
    array += 1
    first.numpy()[:] = 5
    assert not np.any([first, second, third])


def test_a_variable_is_a_tensor():
    variable = ow.Variable(np.eye(2), name="weights")
    assert (variable.dtype, variable.shape, variable.name, variable.device) == (np.float64, (2, 2), "weights", "cpu")
    assert np.asarray(ops.relu(variable @ variable)[0]).tolist() == [1, 0]
    assert "weights" in repr(variable)
    assert ow.Variable("a").assign("b").numpy() == b"b"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_has_its_own_storage(duplicate):
    original = ow.Variable(1.0, name="w")
    other = duplicate(original)
    other.assign_add(1)
    assert (float(original), float(other), other.name) == (1, 2, "w")


@pytest.mark.parametrize("method", ["assign", "assign_add", "assign_sub"])
@pytest.mark.parametrize(("value", "error"), [(np.float32([1, 2, 3]), ValueError), (np.int32([1, 2]), TypeError)])
def test_a_wrong_value_changes_nothing(method, value, error, run):
    variable = ow.Variable([1.0, 2.0])
    with pytest.raises(error):
        run(getattr(variable, method), value)
    assert variable.numpy().tolist() == [1, 2]


def test_a_trace_can_neither_make_a_variable_nor_look_at_one():
    with pytest.raises(ValueError, match="make it outside"):
        ow.function(lambda: ow.Variable(1.0))()
    with pytest.raises(TypeError, match=r"ow\.print"):
        ow.function(ow.Variable(1.0).numpy)()


def test_the_first_value_must_be_known():
    with ow.Graph():
        assert float(ow.Variable(ow.constant(2.0))) == 2
        with pytest.raises(TypeError, match="known now"):
            ow.Variable(ops.placeholder(dtype=np.float32))


def test_a_variable_stays_on_its_device(cuda):
    with ow.device("cuda"):
        variable = ow.Variable([1.0, 2.0])
    optimizer = ow.optimizers.Adam([variable], 0.5)

    def step():
        return optimizer.minimize(lambda: ow.sum(variable * variable))

    assert [result.device for result in (variable.assign([3, 4]), step(), ow.function(step)())] == ["cuda:0"] * 3
    assert {each.device for each in (variable, optimizer.state["first_moment/0"])} == {"cuda:0"}
    np.testing.assert_allclose(variable.numpy(), [2, 3], atol=0.02)
