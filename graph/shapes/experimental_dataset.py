from opwright.graph.inference import shape_rule
from opwright.graph.shapes.optional import scalar

shape_rule("ScanDataset", "UnbatchDataset")(scalar)
