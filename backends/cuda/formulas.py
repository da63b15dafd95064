"""Each elementwise op as a C++ expression of its operands `{0}`, `{1}`... and of its result's type `{T}`.

A comparison with NaN is false, and the order of each choice below counts on that to pass NaN on as TensorFlow does.
"""

_FUNCTIONS = ("Ceil", "Cos", "Erf", "Erfc", "Exp", "Expm1", "Floor", "Log", "Log1p", "Sin", "Sqrt", "Tanh")
_OPERATORS = {
    "Add": "+",
    "AddV2": "+",
    "Div": "/",
    "Greater": ">",
    "GreaterEqual": ">=",
    "Less": "<",
    "LessEqual": "<=",
    "LogicalAnd": "&&",
    "LogicalOr": "||",
    "Mul": "*",
    "RealDiv": "/",
    "Sub": "-",
}

FORMULAS = {
    **{op: f"{op.lower()}({{0}})" for op in _FUNCTIONS},
    **{op: f"{{0}} {operator} {{1}}" for op, operator in _OPERATORS.items()},
    "Abs": "fabs({0})",
    "Cast": "({T}){0}",
    "DivNoNan": "{1} == 0 ? 0 : {0} / {1}",
    "Elu": "{0} < 0 ? exp({0}) - 1 : {0}",
    "Inv": "1 / {0}",
    "LeakyRelu": "{0} > 0 ? {0} : {0} * {1}",  # The attr `alpha` is its second operand.
    "LogicalNot": "!{0}",
    "Maximum": "{0} > {1} || {0} != {0} ? {0} : {1}",
    "Minimum": "{0} < {1} || {0} != {0} ? {0} : {1}",
    "MulNoNan": "{1} == 0 ? 0 : {0} * {1}",
    "Neg": "-{0}",
    "Pow": "pow({0}, {1})",
    "Reciprocal": "1 / {0}",
    "Relu": "{0} <= 0 ? 0 : {0}",
    "Relu6": "{0} <= 0 ? 0 : {0} > 6 ? 6 : {0}",
    "Rsqrt": "1 / sqrt({0})",
    "SelectV2": "{0} ? {1} : {2}",
    "Selu": "{0} < 0 ? ({T})1.7580993408473768 * (exp({0}) - 1) : ({T})1.0507009873554805 * {0}",
    "Sigmoid": "1 / (exp(-{0}) + 1)",
    "Sign": "{0} > 0 ? 1 : {0} < 0 ? -1 : fabs({0})",
    "Softplus": "({0} < 0 ? 0 : {0}) + log1p(exp(-fabs({0})))",
    "Softsign": "{0} / (fabs({0}) + 1)",
    "Square": "{0} * {0}",
    "SquaredDifference": "({0} - {1}) * ({0} - {1})",
}

# By constant exponent. `pow` is slow enough to hold back a chain that memory alone should limit, and GELU cubes.
POWERS = {2: "{0} * {0}", 3: "{0} * {0} * {0}"}
