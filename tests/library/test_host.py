import numpy as np
import pytest

import opwright as ow
from opwright import ops


def in_a_branch(action):
    """A plain graph runs the effects of a branch along with its result."""

    def act(x):
        action(x)
        return x

    return lambda x: ow.cond(True, lambda: act(x), lambda: x)


def test_print_formats_tensors_among_other_values(run, capsys):
    run(in_a_branch(lambda x: ow.print("100%s {tensor}", x, {"z": x[0], "a": [x[1], 1.5]}, None)), np.int32([1, 2]))
    assert capsys.readouterr().out == "100%s {tensor} [1 2] {'z': 1, 'a': [2, 1.5]} None\n"


def test_print_writes_a_string_tensor_as_text(run, capsys):
    run(in_a_branch(lambda x: (ow.print(ow.constant("é"), "x", ["{tensor}", x]), ow.print())), np.int32(1))
    assert capsys.readouterr().out == "é x ['{tensor}', 1]\n\n"


def test_a_host_call_gets_read_only_arrays_and_may_use_ops(run):
    def on_host(x, label):
        assert type(x) is np.ndarray and not x.flags.writeable
        return (ow.constant(x) * 2).numpy(), label.item() + b"!"

    doubled, label = run(lambda x: ow.host_call(on_host, [x, "a"], [np.float64, ow.String]), np.float32([1, 2]))
    assert (doubled.dtype, doubled.tolist(), label) == (np.float64, [2, 4], b"a!")


def test_a_host_call_without_results_runs_in_each_step(run):
    seen = []

    def step(i):
        assert ow.host_call(lambda i: seen.append(int(i)), [i], []) == ()
        return (i + 1,)

    run(lambda n: ow.while_loop(lambda i: i < n, step, (0,)), np.int32(3))
    assert seen == [0, 1, 2]


def test_a_single_result_needs_no_tuple(run):
    assert run(lambda x: ow.host_call(np.sort, [x], [np.int32]), np.int32([2, 1]))[0].tolist() == [1, 2]


@pytest.mark.parametrize(("result", "problem"), [(None, "gave 0"), ((1, 2), "gave 2"), (1.5, "expected int32")])
def test_the_results_of_a_host_call_are_checked(result, problem, run):
    with pytest.raises(ow.errors.InvalidArgumentError, match=problem):
        run(lambda: ow.host_call(lambda: result, [], [np.int32]))


def test_a_graph_with_a_host_call_is_not_saved():
    with ow.Graph() as graph:
        in_a_branch(lambda x: ow.host_call(print, [x], []))(ow.constant(1))
    with pytest.raises(ow.errors.FailedPreconditionError, match="'host_call'"):
        graph.to_bytes()


def test_a_check_needs_every_element(run):
    checked = in_a_branch(lambda x: ow.check(x > 0, "must be positive"))
    assert run(checked, np.int32([[1, 2]])).tolist() == [[1, 2]]
    with pytest.raises(ow.errors.InvalidArgumentError, match="must be positive"):
        run(checked, np.int32([[1, 0]]))


def test_tensorflow_runs_a_saved_print(run_in_tensorflow, capfd):
    run_in_tensorflow(in_a_branch(lambda x: ow.print("x is", x)), np.int32([1, 2]))
    assert "x is [1 2]\n" in capfd.readouterr().out


def test_tensorflow_runs_a_saved_check(tf, run_in_tensorflow):
    with pytest.raises(tf.errors.InvalidArgumentError, match="must be positive"):
        run_in_tensorflow(in_a_branch(lambda x: ow.check(x > 0, "must be positive")), np.int32([1, 0]))


def test_a_plain_graph_runs_the_effects_that_are_fetched(capsys):
    with ow.Graph() as graph:
        ow.print("never")
        result = ops.Identity().after(ow.print("before")).build(1)
    ow.Session(graph).run(result)
    assert capsys.readouterr().out == "before\n"


def test_a_tensor_in_a_trace_names_what_to_use_instead():
    with pytest.raises(TypeError, match=r"ow\.host_call"):
        ow.function(lambda x: x.numpy())(np.int32(1))
    with pytest.raises(TypeError, match=r"ow\.cond"):
        ow.function(lambda x: 1 if x > 0 else 2)(np.int32(1))
