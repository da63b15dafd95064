import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow

START, TARGET = np.float64([1, -2]), np.float64([0.5, 3])
OPTIMIZERS = {
    "sgd": lambda variables, rate: ow.optimizers.SGD(variables, rate),
    "momentum": lambda variables, rate: ow.optimizers.SGD(variables, rate, momentum=0.9),
    "adam": lambda variables, rate: ow.optimizers.Adam(variables, rate),
}


def reference(name, rates):
    x, first, second = START, 0, 0
    for step, rate in enumerate(rates, 1):
        gradient = 2 * (x - TARGET)
        if name == "adam":
            first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
            x = x - rate * np.sqrt(1 - 0.999**step) / (1 - 0.9**step) * first / (np.sqrt(second) + 1e-7)
        else:
            first = (name == "momentum") * 0.9 * first - rate * gradient
            x = x + first
    return x


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_steps_follow_the_formula_and_the_rate(name, run):
    x, unused, rate = ow.Variable(START), ow.Variable(1.0), ow.Variable(0.0)
    optimizer, rates = OPTIMIZERS[name]([x, unused], rate), [0.25, 0.125, 0.5]
    losses = []
    for value in rates:
        rate.assign(value)
        losses.append(run(lambda: optimizer.minimize(lambda: ow.sum((x - TARGET) ** 2))))
    assert losses[0] == ((START - TARGET) ** 2).sum()
    assert_allclose(x.numpy(), reference(name, rates), rtol=1e-12)
    assert float(unused) == 1


def test_steps_can_be_taken_inside_a_loop():
    x = ow.Variable(START)
    optimizer = ow.optimizers.Adam([x], 0.25)

    def step(i):
        optimizer.apply(ow.grad(lambda xs: ow.sum((xs[0] - TARGET) ** 2))([x]))
        return (i + 1,)

    ow.function(lambda: ow.while_loop(lambda i: i < 5, step, (0,)))()
    assert_allclose(x.numpy(), reference("adam", [0.25] * 5), rtol=1e-12)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_resumed_run_equals_one_that_did_not_stop(name, tmp_path):
    def start(seed):
        x, generator = ow.Variable(np.ones(3, np.float32)), ow.random.Generator(seed)
        optimizer = OPTIMIZERS[name]([x], 0.1)
        step = ow.function(lambda: optimizer.minimize(lambda: ow.sum((x - generator.normal([3])) ** 2)))
        return step, {"x": x, "generator": generator.state, **optimizer.state}

    step, state = start(1)
    step(), step()
    ow.save_checkpoint(tmp_path / "run", state)
    resumed_step, resumed = start(2)
    for key, value in ow.load_checkpoint(tmp_path / "run").items():
        resumed[key].assign(value)
    assert [float(step()) for _ in range(3)] == [float(resumed_step()) for _ in range(3)]
    assert_array_equal(state["x"], resumed["x"])


@pytest.mark.parametrize(
    ("gradients", "error"),
    [([START], ValueError), ([START, START[:1]], ValueError), ([START, ow.constant(1)], TypeError)],
)
def test_wrong_gradients_change_nothing(gradients, error):
    variables = [ow.Variable(START), ow.Variable(START)]
    optimizer = ow.optimizers.Adam(variables, 0.1)
    with pytest.raises(error, match="gradient"):
        optimizer.apply(gradients)
    assert_array_equal(variables, [START, START])
    assert int(optimizer.state["step"]) == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ow.optimizers.SGD(x, 0.1), TypeError, "sequence"),
        (lambda x: ow.optimizers.SGD([x.read()], 0.1), TypeError, "Variable"),
        (lambda x: ow.optimizers.SGD([ow.Variable(1)], 0.1), TypeError, "int32"),
        (lambda x: ow.optimizers.SGD([x, x], 0.1), ValueError, "once"),
        (lambda x: ow.optimizers.SGD([x], -0.1), ValueError, "learning_rate"),
        (lambda x: ow.optimizers.Adam([x], 0.1, beta2=1.0), ValueError, "beta2"),
        (lambda x: ow.optimizers.SGD([x], 0.1).minimize(x * x), TypeError, "function"),
        (lambda x: ow.optimizers.SGD([x], 0.1).minimize(lambda y=x * x: y), ValueError, "none of the variables"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(ow.Variable(1.0))
