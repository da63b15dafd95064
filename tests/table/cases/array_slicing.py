import numpy as np

from opwright import ops
from tests.table.rows import Runs, bfloat16, row, sample, scenario, strings

X = sample((3, 4, 5))
TEXT = strings([["a\0", "b"], ["", "d"]])


def assigned_to_resource(value):
    def resource_slice_assign(feed):
        variable = ops.var_handle_op(dtype=np.float32, shape=X.shape)
        start = ops.assign_variable_op(variable, feed(X))
        update = ops.resource_strided_slice_assign(variable, [1, 3], [0, 0], [1, -2], feed(value), shrink_axis_mask=1)
        read = ops.read_variable_op(variable, dtype=np.float32)
        return Runs(start, read, update, read)

    return scenario(resource_slice_assign)


def assigned_to_reference(value):
    def reference_slice_assign(feed):
        variable = ops.variable_v2(shape=X.shape, dtype=np.float32)
        update = ops.strided_slice_assign(variable, [0, 1], [0, 3], [1, 1], feed(value), ellipsis_mask=1)
        return Runs(ops.assign(variable, feed(X)).op, ops.identity(update), ops.identity(variable))

    return scenario(reference_slice_assign)


CASES = [
    row("Slice", X, [1, 0, 2], [2, -1, 1]),
    row("Slice", X, np.int64([3, 0, 0]), np.int64([-1, 4, 0])),
    row("Slice", TEXT, [0, 0], [1, 1]),
    row("Slice", 1.0, [], []),
    row("Slice", [4, 5, 6], [1], [-1]),
    *(
        row("Slice", sample(3), begin, size).refuses()
        for begin, size in (([-1], [1]), ([2], [2]), ([4], [-1]), ([0], [-2]), ([0, 0], [1, 1]), (0, 1))
    ),
    row("StridedSlice", X, [0, 3], [2, 0], [1, -2]),
    row("StridedSlice", X, np.int64([-(2**62)]), np.int64([2**62]), np.int64([2])),
    row("StridedSlice", X, np.int16([1]), np.int16([3]), np.int16([1])),
    row("StridedSlice", X, [2, 2], [1, 1], [1, -1], begin_mask=1, end_mask=2),
    row("StridedSlice", X, [0, 0, -1], [0, 0, 0], [0, 0, 1], new_axis_mask=1, ellipsis_mask=2, shrink_axis_mask=4),
    row("StridedSlice", X, [1], [0], [1], shrink_axis_mask=1, begin_mask=1),
    row("StridedSlice", X, [1], [2], [1], new_axis_mask=1, shrink_axis_mask=1),
    row("StridedSlice", X, [1], [2], [1], ellipsis_mask=2, shrink_axis_mask=-2),
    row("StridedSlice", X, [], [], []),
    row("StridedSlice", sample(3, bfloat16), [1], [2], [1], shrink_axis_mask=1),
    row("StridedSlice", TEXT, [0, 0], [1, 1], [1, 1], shrink_axis_mask=3),
    row("StridedSlice", 1.0, [0], [0], [1], new_axis_mask=1),
    *(row("StridedSlice", X, [begin], [0], [1], shrink_axis_mask=1).refuses() for begin in (3, -4)),
    row("StridedSlice", X, [1], [0], [-1], shrink_axis_mask=1).refuses(),
    row("StridedSlice", X, [0], [1], [0]).refuses(),
    row("StridedSlice", X, [0, 0], [1, 1], [1, 1], ellipsis_mask=3).refuses(),
    row("StridedSlice", X, [0, 0], [1], [1]).refuses(),
    row("StridedSlice", X, 0, 1, 1).refuses(),
    row("StridedSlice", 1.0, [0], [1], [1]).refuses(),
    row("StridedSliceGrad", [3, 4], [0, 3], [2, 0], [1, -2], sample((2, 2))),
    row(
        "StridedSliceGrad",
        [3, 4],
        [1, 0],
        [0, 0],
        [1, 1],
        sample((1, 4), bfloat16),
        shrink_axis_mask=1,
        new_axis_mask=2,
    ),
    row("StridedSliceGrad", [3], [2], [1], [1], sample(0)),
    row("StridedSliceGrad", [3, 4], [0], [2], [1], sample(4)).refuses(),
    row("StridedSliceGrad", [-3], [0], [2], [1], sample(2)).refuses(),
    *(
        row("TensorStridedSliceUpdate", X, [0, 3], [2, 0], [1, -2], sample(shape))
        for shape in ((2, 2, 5), 5, (), (2, 1, 1), (1, 2, 2, 5))
    ),
    row("TensorStridedSliceUpdate", TEXT, [1, 1], [0, 0], [1, 1], b"z\0", shrink_axis_mask=3),
    row("TensorStridedSliceUpdate", X, [1], [1], [1], sample(7)),
    *(row("TensorStridedSliceUpdate", X, [0], [2], [1], sample(shape)).refuses() for shape in (4, (2, 2, 4, 5))),
    assigned_to_resource(sample((2, 5))),
    assigned_to_resource(sample(())),
    assigned_to_resource(sample((3, 5))).refuses(),
    assigned_to_reference(sample((3, 4, 2))),
    assigned_to_reference(sample(3)).refuses(),
]
