"""`make bench`: opwright and TensorFlow in turn, on the same inputs and threads."""

import argparse
import importlib.util
import os
import platform
import re
import statistics
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import inputs, report
from benchmarks.processes import ROOT, Job, Measurement, fresh_process, measure, python
from benchmarks.report import Row

NETWORKS_FOLDER = ROOT / "build" / "networks"
# Title, target, function and arguments.
PROGRAMS: list[tuple[str, float, str, tuple[Any, ...]]] = [
    ("MLP 32-64-64-10, batch 1", 0.15, "mlp", (inputs.SMALL_MLP, 1)),
    ("LSTM in a while loop, 100 steps, batch 8, width 64", 0.9, "lstm", ()),
    ("tanh GELU on 4M values", 0.8, "gelu", ()),
    ("MLP 784-512-512-10, batch 256", 1.25, "mlp", (inputs.LARGE_MLP, 256)),
    ("One Adam step of the batch-256 MLP", 1.3, "adam_step", ()),
    ("Keras ResNet50 SavedModel, batch 1", 1.4, "network", (NETWORKS_FOLDER / "ResNet50",)),
    ("Keras MobileNetV2 SavedModel, batch 1", 1.5, "network", (NETWORKS_FOLDER / "MobileNetV2",)),
    ("Keras ConvNeXtTiny SavedModel, batch 1", 1.5, "network", (NETWORKS_FOLDER / "ConvNeXtTiny",)),
]
Wanted = Callable[[str], object]


def agreed_seconds(work: str, contestant: Measurement, reference: Measurement) -> float:
    for got, want in zip(contestant.results, reference.results, strict=True):
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, 1e-3, 1e-3 * float(np.abs(want).max(initial=0)), err_msg=work)
        else:
            assert got.tolist() == want.tolist(), work
    return contestant.seconds


def compare(work: str, target: float, contestants: dict[str, Job], rounds: int) -> Row:
    """Contestants take turns, so that a slow minute on the machine falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for turn in range(rounds):
        # XLA and LiteRT take minutes to compile the networks, and so run once.
        names = [name for name in contestants if not turn or name in ("opwright", "TensorFlow")]
        measured = {name: measure([contestants[name]])[0] for name in names}
        for name, measurement in measured.items():
            times[name].append(agreed_seconds(f"{work} in {name}", measurement, measured["TensorFlow"]))
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    return Row(work, medians.pop("opwright"), medians.pop("TensorFlow"), target, medians)


def pair(function: str, arguments: tuple[Any, ...] = ()) -> dict[str, Job]:
    return {
        "opwright": Job("with_opwright", function, arguments),
        "TensorFlow": Job("with_tensorflow", function, arguments),
    }


def program_rows(wanted: Wanted, rounds: int, rivals: bool) -> Iterator[Row]:
    for work, target, function, arguments in PROGRAMS:
        if not wanted(work):
            continue
        contestants = pair(function, arguments)
        if function == "network" and not arguments[0].exists():
            measure([Job("with_tensorflow", "export_network", (arguments[0].name, arguments[0]))])
        if rivals:
            contestants["XLA"] = Job("with_tensorflow", function, (*arguments, True))
            if function == "network" and importlib.util.find_spec("ai_edge_litert"):
                contestants["LiteRT"] = Job("with_tensorflow", "network_in_litert", arguments)
        yield compare(work, target, contestants, rounds)


def overhead_rows(wanted: Wanted, rounds: int, models: Path | None) -> Iterator[Row]:
    if wanted(work := "An eager add"):
        yield compare(work, 0.3, pair("eager_add"), rounds)
    if wanted(work := "Building a node"):
        row = compare(work, 0.1, pair("build_nodes"), rounds)
        yield Row(work, row.ours / inputs.NODES, row.tensorflow / inputs.NODES, row.target)
    if wanted(work := "A fresh process: import, and one eager op (target 0.3 s)"):
        ours, _ = fresh_process("from opwright import ops; ops.add_v2(1, 2)", 9)
        yield Row(work, ours, fresh_process("import tensorflow as tf; tf.raw_ops.AddV2(x=1, y=2)")[0])
    if wanted(work := "A fresh process: load mnist-conv, predict once") and models and (models / "mnist-conv").exists():
        folder = f"pathlib.Path({str(models / 'mnist-conv')!r})"
        code = f"import pathlib; from benchmarks import MODULE; MODULE.corpus_model({folder})()"
        here, there = (
            fresh_process(code.replace("MODULE", "with_opwright", 2)),
            fresh_process(code.replace("MODULE", "with_tensorflow", 2)),
        )
        yield Row(work, here[0], there[0], 0.1)
        yield Row("The peak memory of that process", here[1], there[1], 0.2, is_memory=True)


def corpus_rows(models: Path) -> list[Row]:
    folders = sorted(case.parent for case in models.glob("*/case.json"))
    ours, theirs = (
        measure([Job(module, "corpus_model", (f,)) for f in folders]) for module in ("with_opwright", "with_tensorflow")
    )
    measured = zip(folders, ours, theirs, strict=True)
    return [
        Row(folder.name, agreed_seconds(folder.name, here, there), there.seconds) for folder, here, there in measured
    ]


def scaling_notes() -> str:
    def run(kind: str, count: int) -> float:
        return float(python("-m", "benchmarks.scaling", kind, str(count)))

    small, large = (statistics.median(run("nodes", count) for _ in range(3)) for count in (10_000, 100_000))
    return (
        f"Building, saving, loading and planning a graph takes {small:.2f} s for 10,000 nodes and {large:.1f} s for "
        f"100,000: {large / small:.1f}x (target 12x). "
        f"100,000 runs of a session leave {run('runs', 100_000):.0f} bytes behind.\n"
    )


def machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    return (
        f"{found[1] if found else platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, "
        f"NumPy {version('numpy')}, TensorFlow {version('tensorflow-cpu')}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    parser.add_argument("--models", type=Path, help="a folder of models, each with a case.json")
    parser.add_argument("--rounds", type=int, default=5, help="how many processes opwright and TensorFlow get")
    parser.add_argument("--no-rivals", action="store_true", help="leave out XLA and LiteRT")
    parser.add_argument("--write", action="store_true", help="put the results into docs/performance.md")
    options = parser.parse_args()
    wanted, models = re.compile(options.only, re.IGNORECASE).search, options.models and options.models.resolve()
    rows = [*program_rows(wanted, options.rounds, not options.no_rivals)]
    by_model = corpus_rows(models) if models and wanted("corpus") else []
    if by_model:
        means = (
            statistics.geometric_mean(times)
            for times in zip(*((row.ours, row.tensorflow) for row in by_model), strict=True)
        )
        rows.append(Row(f"{len(by_model)} public models, warm, geometric mean", next(means), next(means), 1.0))
    rows += overhead_rows(wanted, options.rounds, models)
    sections = [f"Measured on: {machine()}.\n", report.table(rows)]
    sections += [scaling_notes()] if wanted("scaling") else []
    sections += [report.table(sorted(by_model, key=lambda row: row.ratio))] if by_model else []
    print("\n".join(sections))
    if options.write:
        report.replace_section(ROOT / "docs" / "performance.md", "\n".join(sections))
        (ROOT / "docs" / "performance.svg").write_text(report.chart(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
