"""Casts, and the ops that cross between real and complex numbers."""

from opwright import ops
from opwright.graph.operation import Operation
from opwright.graph.tensor import Tensor
from opwright.library.gradients.registry import Gradients, rule
from opwright.library.gradients.shapes import (
    unbroadcast,
)


@rule("Cast", allows_complex=True)
def cast(op: Operation, g: Tensor) -> Gradients:
    return [ops.cast(g, DstT=op.inputs[0].dtype)]


@rule("Complex", allows_complex=True)
def complex_(op: Operation, g: Tensor) -> Gradients:
    real, imag = op.inputs
    return (
        lambda: unbroadcast(ops.real(g, Tout=real.dtype), real, imag),
        lambda: unbroadcast(ops.imag(g, Tout=imag.dtype), imag, real),
    )


@rule("Conj", allows_complex=True)
def conj(op: Operation, g: Tensor) -> Gradients:
    return [ops.conj(g)]


@rule("Real", "Imag", allows_complex=True)
def part(op: Operation, g: Tensor) -> Gradients:
    real, imag = (g, ops.zeros_like(g)) if op.type == "Real" else (ops.zeros_like(g), g)
    return [ops.complex(real, imag, Tout=op.inputs[0].dtype)]


@rule("ComplexAbs", "Angle", allows_complex=True)
def polar(op: Operation, g: Tensor) -> Gradients:
    (z,) = op.inputs
    x, y, radius = ops.real(z, Tout=g.dtype), ops.imag(z, Tout=g.dtype), ops.complex_abs(z, Tout=g.dtype)
    if op.type == "Angle":
        x, y, radius = -y, x, ops.square(radius)
    scale = ops.div_no_nan(g, radius)
    return [ops.complex(x * scale, y * scale, Tout=z.dtype)]
