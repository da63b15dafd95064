"""The weights and inputs that every contestant shares."""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SMALL_MLP, LARGE_MLP = (32, 64, 64, 10), (784, 512, 512, 10)
STEPS, BATCH, WIDTH = 100, 8, 64
NODES = 10_000
NETWORKS = ("ResNet50", "MobileNetV2", "ConvNeXtTiny")


def normal(*shape: int, scale: float = 1.0) -> Floats:
    return (np.random.default_rng(shape).normal(size=shape) * scale).astype(np.float32)


def mlp_layers(widths: tuple[int, ...]) -> list[tuple[Floats, Floats]]:
    return [(normal(a, b, scale=a**-0.5), normal(b, scale=0.1)) for a, b in itertools.pairwise(widths)]


def lstm_weights() -> tuple[Floats, Floats]:
    return normal(2 * WIDTH, 4 * WIDTH, scale=0.1), normal(4 * WIDTH, scale=0.1)


def labels(count: int) -> NDArray[np.int32]:
    return np.arange(count, dtype=np.int32) % 10


def image() -> Floats:
    return normal(1, 224, 224, 3)


def read_case(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """A model of a corpus, described by case.json, and its feeds."""
    case = json.loads((folder / "case.json").read_text())
    with np.load(folder / "inputs.npz") as file:
        arrays = [file[f"arr_{index}"] for index in range(len(file.files))]
    arrays = [array.astype(object) if array.dtype.kind == "S" else array for array in arrays]
    return case, dict(zip(case["feeds"], arrays, strict=True))
