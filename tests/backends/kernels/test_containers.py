"""What the table cannot show of lists, TensorArrays and stacks: their cost, and when their memory goes."""

import sys
import weakref

import numpy as np
import pytest

import opwright as ow
from opwright import ops

F = {"element_dtype": np.float32}


def lines_run_by(function):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(earlier)
    return count


def test_a_step_of_a_gradient_loop_does_not_visit_every_item():
    def cost(size):
        items = ops.tensor_list_from_tensor(np.ones((size, 2), np.float32), -1)
        item = ow.constant([1.0, 2.0])

        def step():
            one = ops.tensor_list_set_item(ops.tensor_list_reserve(-1, size, **F), 5, item)
            total = ops.add_n([items, one, ops.zeros_like(items), ops.zeros_like(items)])
            shorter, _ = ops.tensor_list_pop_back(ops.tensor_list_push_back(total, item), -1, **F)
            assert ops.tensor_list_get_item(shorter, 5, -1, **F).numpy().tolist() == [2, 3]

        step()
        return lines_run_by(step)

    assert cost(20_000) < 2 * cost(100)


def test_a_list_does_not_keep_an_item_that_was_replaced_or_popped():
    first, second = ow.constant(np.ones(3, np.float32)), ow.constant(np.ones(3, np.float32))
    watched = [weakref.ref(first._value), weakref.ref(second._value)]
    items = ops.tensor_list_push_back(ops.tensor_list_set_item(ops.tensor_list_reserve(-1, 1, **F), 0, first), second)
    del first, second
    assert all(item() is not None for item in watched)
    items = ops.tensor_list_pop_back(ops.tensor_list_set_item(items, 0, 0.0), -1, **F)[0]
    assert [item() for item in watched] == [None, None]
    assert ops.tensor_list_length(items).numpy() == 1


@pytest.mark.parametrize(
    "create",
    [lambda: ops.tensor_array_v3(1, dtype=np.float32).handle, lambda: ops.stack_v2(-1, elem_type=np.float32)],
)
def test_an_array_or_stack_goes_with_its_last_handle(create):
    with ow.Graph() as graph:
        handle = create()
    session = ow.Session(graph)
    fetched = session.run(handle)
    watched = weakref.ref(fetched.item())
    assert session.run(handle).item() is not watched()
    del fetched
    assert watched() is None


def test_a_fetched_list_keeps_what_was_fed_and_not_the_callers_array():
    with ow.Graph() as graph:
        x = ops.placeholder(dtype=np.float32)
        items = ops.tensor_list_from_tensor(x, -1)
    fed = np.ones(2, np.float32)
    fetched = ow.Session(graph).run(items, {x: fed})
    fed[:] = 0
    assert ops.tensor_list_stack(fetched, -1, **F).numpy().tolist() == [1, 1]
