"""Reads of variables. Their gradient goes to the handle."""

from opwright.graph.operation import Operation
from opwright.graph.tensor import Tensor
from opwright.library import sizes
from opwright.library.gradients.engine import forward
from opwright.library.gradients.registry import Gradients, rule
from opwright.library.gradients.rules.array.indexing import gather_nd, of_gathered

rule("ReadVariableOp")(forward)
rule("ResourceGatherNd")(gather_nd)


@rule("ResourceGather")
def resource_gather(op: Operation, g: Tensor) -> Gradients:
    (handle, indices), batch_dims = op.inputs, op.attrs["batch_dims"]
    batch_dims = batch_dims if batch_dims >= 0 else batch_dims + sizes.rank_of(indices)
    return [of_gathered(g, handle, indices, batch_dims, batch_dims)]
