import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import Runs, sample, scenario

TYPES = {"component_types": [np.float32, ow.String]}
STEPS = {
    "one": lambda q, feed: ops.queue_enqueue_v2(q, [feed(sample(2)), feed("z\0")]),
    "three": lambda q, feed: ops.queue_enqueue_many_v2(q, [feed(sample((3, 2))), feed(["a", "b", "c"])]),
    "uneven": lambda q, feed: ops.queue_enqueue_many_v2(q, [feed(sample((3, 2))), feed(["a"])]),
    "wide": lambda q, feed: ops.queue_enqueue_v2(q, [feed(sample(3)), feed("z")]),
    "integers": lambda q, feed: ops.queue_enqueue_v2(q, [feed([1, 2]), feed("z")]),
    "take": lambda q, feed: ops.queue_dequeue_v2(q, **TYPES),
    "timed": lambda q, feed: ops.queue_dequeue_v2(q, timeout_ms=5, **TYPES),
    "take0": lambda q, feed: ops.queue_dequeue_many_v2(q, feed(0), **TYPES),
    "take2": lambda q, feed: ops.queue_dequeue_many_v2(q, feed(2), **TYPES),
    "upto2": lambda q, feed: ops.queue_dequeue_up_to_v2(q, feed(2), **TYPES),
    "size": lambda q, feed: (ops.queue_size_v2(q), ops.queue_is_closed_v2(q)),
    "close": lambda q, feed: ops.queue_close_v2(q),
    "cancel": lambda q, feed: ops.queue_close_v2(q, cancel_pending_enqueues=True),
}


def runs(steps, shapes=([2], []), create=ops.fifo_queue_v2):
    def fifo(feed):
        queue = create(shapes=shapes, capacity=4, **TYPES)
        return Runs(*(STEPS[step](queue, feed) for step in steps.split()))

    return scenario(fifo)


def padding(steps, shapes=([None], [])):
    return runs(steps, shapes, ops.padding_fifo_queue_v2)


CASES = [
    runs("one three size take take2 take0 one upto2 size"),
    runs("three close size upto2 upto2 size"),
    runs("three cancel take"),
    runs("one wide take take", shapes=[]),
    runs("three take2", shapes=[]).refuses(),
    *(runs(steps).refuses() for steps in ("close take", "one close take2", "close upto2", "close one")),
    *(runs(steps).refuses() for steps in ("wide", "uneven", "integers", "one timed")),
    padding("one wide take2 take0 three one upto2 take size"),
    padding("wide", shapes=[[2], []]).refuses(),
    padding("one", shapes=[]).refuses(),
]
