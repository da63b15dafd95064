"""The library keeps dtypes: nothing here is Any."""

from typing import TypeVar, assert_type

import numpy as np
from numpy.typing import NDArray

import opwright as ow
from opwright import Tensor, ops

F32 = Tensor[np.float32]
F64 = Tensor[np.float64]
I32 = Tensor[np.int32]
F = TypeVar("F", bound=ow.Float)


@ow.function
def scale(x: F32, factor: float = 2.0) -> F32:
    return x * factor


class Model:
    @ow.function
    def apply(self, x: F32) -> tuple[F32, I32]:
        return x, ops.size(x)


def functions(x: F32) -> None:
    assert_type(scale(x, factor=3.0), F32)
    assert_type(scale.trace(ow.TensorSpec(np.float32, [None]))(x), F32)
    assert_type(Model().apply(x), tuple[F32, I32])


def variables(x: F32, array: NDArray[np.float64]) -> None:
    assert_type(ow.Variable(array), ow.Variable[np.float64])
    assert_type(ow.Variable([1, 2]), ow.Variable[np.int32])
    assert_type(ow.Variable(0.0), ow.Variable[np.float32])
    variable = ow.Variable(x, name="v")
    assert_type(variable.read(), F32)
    assert_type(variable.numpy(), NDArray[np.float32])
    assert_type(variable @ x + 1.0, F32)
    assert_type(ops.relu(variable), F32)
    assert_type(variable.assign([1.0, 2.0]), F32)
    assert_type(variable.assign_add(x), F32)
    assert_type(ow.Variable(0).assign_sub(1), I32)


def control_flow(x: F32, n: I32) -> None:
    assert_type(ow.cond(n > 0, lambda: x, lambda: -x), F32)
    assert_type(ow.cond(True, lambda: (x, n), lambda: (x, n + 1)), tuple[F32, I32])
    assert_type(ow.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * 2.0), (n, x)), tuple[I32, F32])

    def step(i: I32, rows: ow.TensorArray[np.float32]) -> tuple[I32, ow.TensorArray[np.float32]]:
        return i + 1, rows.write(i, x[i]).write(0, 1.5)

    _, rows = ow.while_loop(lambda i, rows: i < n, step, (ow.constant(0), ow.TensorArray(np.float32, n)))
    assert_type(rows.read(n), F32)
    assert_type(rows.stack(), F32)
    assert_type(rows.concat(), F32)


def host(x: F32) -> None:
    ow.print("x is", x, [x, 1])
    ow.check(x > 0.0, "x must be positive")
    assert_type(ow.host_call(np.sort, [x], (np.float32,)), tuple[F32])
    (listed,) = ow.host_call(np.sort, [x], [np.float32])
    assert_type(listed.expect(np.float32), F32)


def arrays(x: F32, n: I32, wide: F64, variable: ow.Variable[np.float32]) -> None:
    assert_type(ow.stack([x, variable], axis=1), F32)
    assert_type(ow.concat(ow.unstack(x), n), F32)
    assert_type(ow.split(x, [n, -1], axis=1), tuple[F32, ...])
    assert_type(ow.tile(x, [2, n]), F32)
    assert_type(ow.gather(x, n, axis=1, batch_dims=1), F32)
    assert_type(ow.boolean_mask(x, x > 0.0), F32)
    assert_type(ow.nonzero(x), Tensor[np.int64])
    assert_type(ow.arange(0, 5), I32)
    assert_type(ow.arange(0, n, 2), I32)
    assert_type(ow.arange(0.0, 5.0, 0.5), F32)
    assert_type(ow.arange(0.0, wide), F64)
    assert_type(ow.zeros_like(n) + ow.ones_like(n), I32)
    assert_type(ow.sum(x, axis=(0, 1), keepdims=True) + ow.mean(variable), F32)
    assert_type(ow.sigmoid(x) + ow.log_sigmoid(x) + ow.softplus(x), F32)


def smooth_total(x: Tensor[F]) -> Tensor[F]:
    return ow.sum(ow.softplus(x))


def loss(x: F32, y: F64) -> F64:
    return ow.sum(ops.cast(x, DstT=np.float64) * y)


def of_nest(parameters: dict[str, F32]) -> F32:
    return ow.sum(parameters["w"])


def of_variable(variable: ow.Variable[np.float32]) -> F32:
    return ow.sum(variable)


def with_aux(x: F32) -> tuple[F32, I32]:
    return ow.sum(x), ops.size(x)


def gradients(x: F32, y: F64, variable: ow.Variable[np.float32]) -> None:
    assert_type(ow.grad(loss)(x, y), F32)
    assert_type(ow.grad(loss, 1)(x, y), F64)
    assert_type(ow.grad(loss, argnums=(0, 1))(x, y), tuple[F32, F64])
    assert_type(ow.grad(ow.grad(scale))(x), F32)
    assert_type(ow.function(ow.value_and_grad(loss))(x, y), tuple[F64, F32])
    assert_type(ow.grad(of_nest)({"w": x}), dict[str, F32])
    assert_type(ow.grad(of_variable)(variable), F32)
    assert_type(ow.grad(with_aux, has_aux=True)(x), tuple[F32, I32])
    assert_type(ow.value_and_grad(with_aux, has_aux=True)(x), tuple[tuple[F32, I32], F32])
    assert_type(ow.gradients(smooth_total(y), x), F32)
    assert_type(ow.gradients([loss(x, y)], (x, y)), tuple[F32, F64])


def training(x: F32, variable: ow.Variable[np.float32], other: ow.Variable[np.float64]) -> None:
    optimizer = ow.optimizers.Adam([variable, other], learning_rate=ow.Variable(0.1))
    assert_type(optimizer.minimize(lambda: ow.mean(variable * x)), F32)
    ow.optimizers.SGD((variable,), 0.1, momentum=0.9).apply([x])
    generator = ow.random.Generator(1)
    assert_type(generator.normal([2, 3]), F32)
    assert_type(generator.uniform((2,), np.float64), F64)
    ow.save_checkpoint("run", {"variable": variable, "generator": generator.state, **optimizer.state})
    assert_type(next(iter(ow.Dataset.from_tensor_slices(x).map(scale))), F32)
