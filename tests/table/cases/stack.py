import numpy as np

from opwright import ops
from tests.table.rows import Runs, sample, scenario


def pushes_then_pops(values, pops, max_size=-1, close=False):
    def stack(feed):
        handle = last = ops.stack_v2(feed(max_size), elem_type=np.float32)
        for value in values:
            last = ops.StackPushV2().after(last).build(handle, feed(value))
        if close:
            last = ops.StackCloseV2().after(last).build(handle)
        results = [last]
        for _ in range(pops):
            results.append(ops.StackPopV2(elem_type=np.float32).after(results[-1]).build(handle))
        return Runs(results, results)

    return scenario(stack)


CASES = [
    pushes_then_pops([sample(2), sample((1, 3)), 5.0], 2, max_size=3),
    pushes_then_pops([1.0], 2).refuses(),
    pushes_then_pops([1.0, 2.0], 0, max_size=1).refuses(),
    pushes_then_pops([1], 0).refuses(),
    pushes_then_pops([1.0], 1, close=True).refuses(),
]
