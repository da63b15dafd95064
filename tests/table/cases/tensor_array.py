import numpy as np

from opwright import ops
from tests.table.rows import Runs, bfloat16, sample, scenario, strings

F = {"dtype": np.float32}


def written(feed, indices, size=3, **attrs):
    handle, flow = ops.tensor_array_v3(feed(size), **F, **attrs)
    for index in indices:
        flow = ops.tensor_array_write_v3(handle, feed(index), feed(sample((1, 2)) + index), flow)
    return handle, flow


def read(array, index):
    return ops.tensor_array_read_v3(array[0], index, array[1], **F)


def gather(array, indices, **attrs):
    return ops.tensor_array_gather_v3(array[0], np.array(indices, np.int32), array[1], **F, **attrs)


def concat(array, **attrs):
    return ops.tensor_array_concat_v3(*array, **F, **attrs)


def after(array, earlier):
    return array[0], ops.Identity().after(earlier).build(array[1])


def write(array, index, value):
    return array[0], ops.tensor_array_write_v3(array[0], index, value, array[1])


def split(feed, lengths, size, **attrs):
    handle, flow = written(feed, [], size, **attrs)
    return handle, ops.tensor_array_split_v3(handle, feed(sample((4, 2))), feed(lengths, np.int64), flow)


def scatter(feed, indices, size, **attrs):
    handle, flow = written(feed, [], size, **attrs)
    return handle, ops.tensor_array_scatter_v3(handle, feed(indices), feed(sample((2, 2))), flow)


def round_trip(value):
    def scatter_and_gather(feed):
        fed = feed(value)
        handle, flow = ops.tensor_array_v3(2, dtype=fed.dtype)
        flow = ops.tensor_array_scatter_v3(handle, [1, 0], fed, flow)
        return ops.tensor_array_gather_v3(handle, [0, 1], flow, dtype=fed.dtype)

    return scenario(scatter_and_gather)


def is_new_on_each_run(feed):
    item = read(written(feed, [0]), 0)
    return Runs(item, item)


def grows(feed):
    array = written(feed, [4, 0], 1, dynamic_size=True, identical_element_shapes=True)
    return ops.tensor_array_size_v3(*array), concat(array)


def gradients_add_up_by_source(feed):
    array = written(feed, [0, 1])
    first = write(ops.tensor_array_grad_v3(*array, source="a"), 0, feed(sample((1, 2))))
    again = write(ops.tensor_array_grad_v3(array[0], first[1], source="a"), 0, feed([[1.0, 2.0]]))
    return gather(again, [0, 1]), read(ops.tensor_array_grad_v3(array[0], again[1], source="b"), 0)


def gradient_with_leading_shape(feed):
    return read(ops.tensor_array_grad_with_shape(*written(feed, [0]), feed([3]), source="a"), 0)


def gradient_stops_growth(feed):
    array = written(feed, [0], 1, dynamic_size=True)
    return write(after(array, ops.tensor_array_grad_v3(*array, source="a")), 1, feed(sample((1, 2))))[1]


def read_twice(feed, **attrs):
    array = written(feed, [0], **attrs)
    return read(after(array, read(array, 0)), 0)


def write_after_read(feed):
    array = written(feed, [], element_shape=[])
    return write(after(array, read(array, 0)), 0, 1.0)[1]


def read_after_close(feed):
    array = written(feed, [0])
    return read(after(array, ops.TensorArrayCloseV3().after(array[1]).build(array[0])), 0)


def gradient_of_split_keeps_its_size(feed):
    array = write(split(feed, [1, 3], 0, dynamic_size=True), 2, feed(sample((1, 2))))
    handle, flow = ops.tensor_array_grad_v3(*array, source="a")
    return concat((handle, ops.tensor_array_split_v3(handle, feed(sample((5, 2))), np.int64([1, 3, 1]), flow)))


ACCEPTED = [
    gradient_of_split_keeps_its_size,
    *(is_new_on_each_run, grows, gradients_add_up_by_source, gradient_with_leading_shape),
    lambda feed: read_twice(feed, clear_after_read=False),
    lambda feed: gather(written(feed, [1], element_shape=[1, 2]), [0, 1]),
    lambda feed: gather(written(feed, [1]), [2, 1], element_shape=[1, 2]),
    lambda feed: gather(written(feed, []), [], element_shape=[2]),
    lambda feed: gather(scatter(feed, [3, 1], 0, dynamic_size=True), [1, 3]),
    lambda feed: concat(split(feed, [1, 0, 3], 3)),
    lambda feed: concat(split(feed, [1, 3], 0, dynamic_size=True), element_shape_except0=[2]),
    lambda feed: concat(written(feed, [], 0), element_shape_except0=[2]),
    lambda feed: concat(ops.tensor_array_grad_v3(*split(feed, [1, 3], 2), source="a")),
    lambda feed: read(ops.tensor_array_grad_v3(*written(feed, [0], element_shape=[1, 2]), source="a"), 1),
]
REFUSED = [
    *(read_twice, write_after_read, read_after_close, gradient_stops_growth),
    *(lambda feed, indices=indices: written(feed, indices)[1] for indices in ([0, 0], [3], [-1])),
    *(lambda feed, index=index: read(written(feed, [0]), index) for index in (1, 3, -1)),
    lambda feed: written(feed, [], -1)[1],
    lambda feed: written(feed, [0], element_shape=[None])[1],
    lambda feed: write(written(feed, [0], identical_element_shapes=True), 1, feed(1.0))[1],
    lambda feed: write(written(feed, []), 1, feed(1))[1],
    lambda feed: gather(write(written(feed, [0]), 1, feed(1.0)), [0, 1]),
    lambda feed: gather(written(feed, [0]), [0, 0]),
    lambda feed: gather(written(feed, [], element_shape=[2]), []),
    lambda feed: concat(write(written(feed, [], 1), 0, feed(1.0))),
    lambda feed: concat(written(feed, [], 0)),
    lambda feed: split(feed, [1, 2], 2)[1],
    lambda feed: split(feed, [1, 3], 3)[1],
    lambda feed: scatter(feed, [0, 2], 2)[1],
    lambda feed: scatter(feed, [0], 2)[1],
]
CASES = [
    *map(round_trip, (sample(2, np.int64), sample((2, 3), bfloat16), sample((2, 0)), strings(["a", "b\0"]))),
    *map(scenario, ACCEPTED),
    *(scenario(build).refuses() for build in REFUSED),
]
