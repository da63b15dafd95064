"""Score a large array on a Dask cluster. The workers need opwright, but neither TensorFlow nor the model's folder.

python examples/score_with_dask.py path/to/saved_model rows.npy scores.npz [SCHEDULER_ADDRESS]
"""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import opwright as ow

Outputs: TypeAlias = dict[str, NDArray[Any]]
Signature: TypeAlias = Callable[[NDArray[Any]], Outputs]


def predict(batch: NDArray[Any], signature: Signature) -> Outputs:
    return signature(batch)


def score(client: Client, signature: Signature, rows: NDArray[Any], batch_size: int = 1024) -> Outputs:
    """Each output of `signature` for all the rows, in their order."""
    # Sent once to each worker, whose threads then share one copy and its compiled plan.
    shared = client.scatter(signature, broadcast=True, hash=False)
    batches = client.scatter(np.split(rows, range(batch_size, len(rows), batch_size)), hash=False)
    results: list[Outputs] = client.gather(client.map(predict, batches, signature=shared))
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def main(model: str, rows: str, out: str, scheduler: str | None = None) -> None:
    signature = ow.load_saved_model(model).signatures["serving_default"]
    cluster = scheduler or LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        scores = score(client, signature, np.load(rows))
        np.savez(out, allow_pickle=False, **scores)
    if not isinstance(cluster, str):
        cluster.close()


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
