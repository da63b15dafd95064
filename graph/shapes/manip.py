"""Shape rules of the manip family."""

from opwright.graph.inference import shape_rule
from opwright.graph.shapes.algebra import merge, with_min_rank
from opwright.graph.static import Static
from opwright.opdefs.tensor_protos import Shape


@shape_rule("Roll")
def roll(input: Static, shift: Static, axis: Static) -> Shape:
    merge(shift.shape, axis.shape, "the shapes of shift and axis")
    return with_min_rank(input, 1, "input")
