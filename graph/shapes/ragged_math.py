from opwright.graph.inference import shape_rule
from opwright.graph.static import Static
from opwright.opdefs.tensor_protos import Shape


@shape_rule("RaggedRange")
def ragged_range(starts: Static, limits: Static, deltas: Static) -> tuple[Shape, Shape]:
    return (None,), (None,)
