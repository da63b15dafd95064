"""Shape rules of the bitwise family."""

from opwright.graph.inference import shape_rule
from opwright.graph.shapes.math.elementwise import binary, unary

shape_rule("Invert", "PopulationCount")(unary)
shape_rule("BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift")(binary)
