"""Adam's step in one launch, where CuPy's ufuncs take twenty."""

import functools
from typing import Any

from opwright.backends.arrays import Array, Namespace
from opwright.backends.cuda import launch

_READ = ("beta1_power", "beta2_power", "lr", "beta1", "beta2", "epsilon", "grad")
_BODY = """\
  const {T} g = grad[thread], gain1 = 1 - *beta1, rate = *lr * sqrt(1 - *beta2_power) / (1 - *beta1_power);
  m[thread] += (g - m[thread]) * gain1;
  v[thread] += (g * g - v[thread]) * (1 - *beta2);
  var[thread] -= (use_nesterov ? g * gain1 + *beta1 * m[thread] : m[thread]) / (sqrt(v[thread]) + *epsilon) * rate;"""


@functools.cache
def _kernel(xp: Namespace, kind: str) -> Any:
    parameters = [f"const {kind}* __restrict__ {name}" for name in _READ]
    parameters += [f"{kind}* var", f"{kind}* m", f"{kind}* v", "Index use_nesterov"]
    return launch.build(xp, "adam", ", ".join(parameters), _BODY.format(T=kind))


def step(
    xp: Namespace, hyperparameters: list[Array], use_nesterov: bool, grad: Array, _scratch: Array, *variables: Array
) -> None:
    """For float32 and float64. The hyperparameters are in the op's order, and the variables contiguous."""
    kernel = _kernel(xp, launch.C_TYPES[grad.dtype])
    launch.run(kernel, grad.size, *hyperparameters, xp.ascontiguousarray(grad), *variables, int(use_nesterov))
