"""Broadcasting, reductions, scans, products and Einsum on drawn shapes, some of which TensorFlow refuses."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.table.harness import check_against_tensorflow
from tests.table.rows import row, sample

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
sizes = st.sampled_from([2, 3, 1, 4, 0])
flags = st.booleans()
real_dtypes = st.sampled_from([np.float32, np.float64, np.int32, np.int64])


def shapes(min_rank=0, max_rank=4):
    return st.lists(sizes, min_size=min_rank, max_size=max_rank)


@st.composite
def broadcasting_to(draw, shape):
    """Nearly always."""
    kept = shape[draw(st.integers(0, len(shape))) :]
    return [draw(st.sampled_from([size] * 8 + [1] * 5 + [5])) for size in kept]


BINARY = ["AddV2", "Sub", "Mul", "Div", "FloorDiv", "FloorMod", "Mod", "Maximum", "SquaredDifference", "Less", "Equal"]


@seeded
@given(st.sampled_from(BINARY), real_dtypes, shapes(), st.data())
def test_binary_ops_broadcast(tf, op, dtype, shape, data):
    x, y = (sample(data.draw(broadcasting_to(shape)), dtype, -high, high) for high in (50, 9))
    check_against_tensorflow(tf, row(op, x, y))


@seeded
@given(shapes(), st.data())
def test_select_broadcasts_three_operands(tf, shape, data):
    operands = [sample(data.draw(broadcasting_to(shape)), *how) for how in ((bool,), (np.float32,), (np.float32, 5, 9))]
    check_against_tensorflow(tf, row("SelectV2", *operands))


@seeded
@given(st.sampled_from(["Sum", "Mean", "Prod", "Max", "Min", "EuclideanNorm"]), real_dtypes, shapes(), flags, st.data())
def test_reductions_take_any_axes(tf, op, dtype, shape, keep_dims, data):
    axes = data.draw(st.lists(st.integers(-len(shape), len(shape)), max_size=len(shape), unique=True))
    check_against_tensorflow(tf, row(op, sample(shape, dtype), np.int32(axes), keep_dims=keep_dims))


@seeded
@given(st.sampled_from(["ArgMax", "ArgMin"]), real_dtypes, shapes(1), st.integers(-3, 2))
def test_arg_extremes_take_any_axis(tf, op, dtype, shape, axis):
    check_against_tensorflow(tf, row(op, sample(shape, dtype), axis))


@seeded
@given(st.sampled_from(["Cumsum", "Cumprod", "CumulativeLogsumexp"]), shapes(1), st.integers(-3, 2), flags, flags)
def test_scans_take_any_axis_and_direction(tf, op, shape, axis, exclusive, reverse):
    check_against_tensorflow(tf, row(op, sample(shape), axis, exclusive=exclusive, reverse=reverse))


@seeded
@given(st.sampled_from([np.float32, np.complex128, np.int32]), shapes(0, 3), shapes(3, 3), flags, flags, st.data())
def test_batched_products_broadcast(tf, dtype, batch, matrix_sizes, adj_x, adj_y, data):
    m, k, n = matrix_sizes
    x = sample(data.draw(broadcasting_to(batch)) + ([k, m] if adj_x else [m, k]), dtype)
    y = sample(data.draw(broadcasting_to(batch)) + ([n, k] if adj_y else [k, n]), dtype, -1, 3)
    check_against_tensorflow(tf, row("BatchMatMulV2", x, y, adj_x=adj_x, adj_y=adj_y))


@st.composite
def einsums(draw):
    size_of = dict(zip("abcd", draw(shapes(4, 4)), strict=True))
    batch, terms, inputs = draw(shapes(0, 2)), [], []
    for high in range(1, draw(st.integers(1, 2)) + 1):
        term = draw(st.text("abcd", max_size=3))
        shape = [size_of[label] for label in term]
        if draw(flags):
            at = draw(st.integers(0, len(term)))
            term, shape[at:at] = f"{term[:at]}...{term[at:]}", draw(broadcasting_to(batch))
        terms.append(term)
        inputs.append(sample(shape, np.float64, high=high))
    used = sorted(set("".join(terms)) - {"."})
    output = draw(st.lists(st.sampled_from(used), max_size=3)) if used else []
    if "..." in "".join(terms):
        output.insert(draw(st.integers(0, len(output))), "...")
    return row("Einsum", inputs, equation=f"{','.join(terms)}->{''.join(output)}")


@seeded
@given(einsums())
def test_einsum_takes_any_equation(tf, case):
    check_against_tensorflow(tf, case)
