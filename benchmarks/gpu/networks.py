"""Each network, written once against a few layers, and those layers in opwright and in PyTorch."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

import opwright as ow
from benchmarks.inputs import Floats
from opwright import ops

_EPSILON = 1e-5
_RESNET_STAGES = ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2))  # The width, the blocks, the first stride.


class Layers(Protocol):
    def dense(self, x: Any, width: int) -> Any: ...
    def normalized_convolution(self, x: Any, width: int, window: int, stride: int) -> Any: ...
    def relu(self, x: Any) -> Any: ...
    def max_pool(self, x: Any) -> Any: ...
    def average(self, x: Any) -> Any: ...


def mlp(layers: Layers, x: Any) -> Any:
    """Four layers as wide as the input."""
    for _ in range(4):
        x = layers.relu(layers.dense(x, x.shape[1]))
    return x


def resnet50(layers: Layers, x: Any) -> Any:
    x = layers.max_pool(layers.relu(layers.normalized_convolution(x, 64, 7, 2)))
    for width, blocks, first_stride in _RESNET_STAGES:
        for block in range(blocks):
            stride = 1 if block else first_stride
            y = layers.relu(layers.normalized_convolution(x, width, 1, 1))
            y = layers.relu(layers.normalized_convolution(y, width, 3, stride))
            y = layers.normalized_convolution(y, 4 * width, 1, 1)
            x = layers.relu(y + (x if block else layers.normalized_convolution(x, 4 * width, 1, stride)))
    return layers.dense(layers.average(x), 1000)


class _Weights:
    """Every instance draws the same sequence."""

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)

    def product(self, *shape: int) -> Floats:
        scale = np.float32(np.prod(shape[:-1]) ** -0.5)
        return self._rng.standard_normal(shape, np.float32) * scale

    def per_channel(self, width: int, low: float) -> Floats:
        return self._rng.uniform(low, low + 0.2, width).astype(np.float32)

    def batch_norm(self, width: int) -> list[Floats]:
        """The scale, the offset, the mean and the variance."""
        return [self.per_channel(width, low) for low in (0.9, -0.1, -0.1, 0.9)]


class OpwrightLayers:
    """For one trace, with channels last."""

    def __init__(self) -> None:
        self._weights = _Weights()

    def dense(self, x: Any, width: int) -> Any:
        return x @ self._weights.product(x.shape[1], width) + self._weights.per_channel(width, -0.1)

    def normalized_convolution(self, x: Any, width: int, window: int, stride: int) -> Any:
        filters = self._weights.product(window, window, x.shape[3], width)
        pads = [0, 0, *[window // 2] * 4, 0, 0]
        x = ops.conv2d(x, filters, strides=[1, stride, stride, 1], padding="EXPLICIT", explicit_paddings=pads)
        scale, offset, mean, variance = self._weights.batch_norm(width)
        return ops.fused_batch_norm_v3(x, scale, offset, mean, variance, epsilon=_EPSILON, is_training=False).y

    def relu(self, x: Any) -> Any:
        return ops.relu(x)

    def max_pool(self, x: Any) -> Any:
        pads = [0, 0, 1, 1, 1, 1, 0, 0]
        return ops.max_pool(x, ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding="EXPLICIT", explicit_paddings=pads)

    def average(self, x: Any) -> Any:
        return ow.mean(x, axis=[1, 2])


class TorchLayers:
    """With channels first. The first pass makes the weights, and each one after `rewind` uses them again."""

    def __init__(self, torch: Any, device: str) -> None:
        self._torch, self._functional, self._device = torch, torch.nn.functional, device
        self._weights = _Weights()
        self._made: list[list[Any]] = []
        self._remaining: Iterator[list[Any]] = iter(())

    def rewind(self) -> None:
        self._remaining = iter(tuple(self._made))

    def _keep(self, *arrays: Floats) -> list[Any]:
        self._made.append([self._torch.from_numpy(array.copy()).to(self._device) for array in arrays])
        return self._made[-1]

    def dense(self, x: Any, width: int) -> Any:
        weights, bias = next(self._remaining, None) or self._keep(
            self._weights.product(x.shape[1], width).T, self._weights.per_channel(width, -0.1)
        )
        return self._functional.linear(x, weights, bias)

    def normalized_convolution(self, x: Any, width: int, window: int, stride: int) -> Any:
        filters, scale, offset, mean, variance = next(self._remaining, None) or self._keep(
            self._weights.product(window, window, x.shape[1], width).transpose(3, 2, 0, 1),
            *self._weights.batch_norm(width),
        )
        x = self._functional.conv2d(x, filters, stride=stride, padding=window // 2)
        return self._functional.batch_norm(x, mean, variance, scale, offset, training=False, eps=_EPSILON)

    def relu(self, x: Any) -> Any:
        return x.relu_()

    def max_pool(self, x: Any) -> Any:
        return self._functional.max_pool2d(x, 3, stride=2, padding=1)

    def average(self, x: Any) -> Any:
        return x.mean((2, 3))
