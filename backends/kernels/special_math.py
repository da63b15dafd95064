"""Bessel functions and the named integrals, from SciPy."""

from collections.abc import Callable

import numpy as np

from opwright.backends.arrays import Array
from opwright.backends.registry import host_kernel
from opwright.opdefs.extras import import_extra

_SCIPY_NAMES = {
    **{f"Bessel{name}": name.lower() for name in ("I0", "I0e", "I1", "I1e", "J0", "J1")},
    **{f"Bessel{name}": name.lower() for name in ("K0", "K0e", "K1", "K1e", "Y0", "Y1")},
    "Dawsn": "dawsn",
    "Spence": "spence",
}
LIMITS = dict.fromkeys((*_SCIPY_NAMES, "Expint", "FresnelCos", "FresnelSin"), "It needs the `scipy` extra.") | {
    "BesselY1": "It needs the `scipy` extra. A float32 zero gives -inf, where TensorFlow gives NaN."
}


def _special(name: str) -> Callable[[Array], Array]:
    function: Callable[[Array], Array] = getattr(import_extra("scipy.special", "scipy"), name)
    return function


def _register(op: str, name: str) -> None:
    @host_kernel(op, widen=True)
    def evaluate(x: Array) -> Array:
        # TensorFlow continues the pole at 0 of the second kinds to all that is negative.
        return _special(name)(np.maximum(x, 0) if name[0] in "ky" else x)


for _op, _name in _SCIPY_NAMES.items():
    _register(_op, _name)


@host_kernel("Expint")
def expint(x: Array) -> Array:
    return np.where(x < 0, np.nan, _special("expi")(x))


@host_kernel("FresnelSin")
def fresnel_sin(x: Array) -> Array:
    return _special("fresnel")(x)[0]


@host_kernel("FresnelCos")
def fresnel_cos(x: Array) -> Array:
    return _special("fresnel")(x)[1]
