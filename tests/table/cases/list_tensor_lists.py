import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import bfloat16, sample, scenario, strings

F = {"element_dtype": np.float32}
ANY = np.int32(-1)


def ints(*items):
    return np.array(items, np.int32)


def rows(feed, shape=(3, 2), element_shape=ANY):
    return ops.tensor_list_from_tensor(feed(sample(shape)), element_shape)


def reserved(feed, size=3, element_shape=ANY):
    return ops.tensor_list_reserve(feed(element_shape), feed(size), **F)


def one_set(feed, element_shape=ANY):
    return ops.tensor_list_set_item(reserved(feed, 3, element_shape), 1, feed(sample((2, 2))))


def stack(items, element_shape=ANY, **attrs):
    return ops.tensor_list_stack(items, element_shape, **F, **attrs)


def concat(items, element_shape=ANY, leading=()):
    return ops.tensor_list_concat_v2(items, element_shape, np.array(leading, np.int64), **F)


def round_trip(value):
    def from_tensor_and_back(feed):
        fed = feed(value)
        items, dtype = ops.tensor_list_from_tensor(fed, ANY), {"element_dtype": fed.dtype}
        longer = ops.tensor_list_resize(items, len(value) + 1)
        return ops.tensor_list_stack(longer, ANY, **dtype), ops.tensor_list_get_item(items, 1, ANY, **dtype)

    return scenario(from_tensor_and_back)


def old_versions_stay(feed):
    first = rows(feed, (40, 2))
    second = ops.tensor_list_set_item(first, 35, feed([7.0, 8.0]))
    shorter, popped = ops.tensor_list_pop_back(second, ANY, **F)
    other = ops.tensor_list_push_back(shorter, feed([1.0, 2.0]))
    regrown = ops.tensor_list_resize(ops.tensor_list_resize(other, 3), 34)
    return stack(other), stack(second), stack(first), popped, stack(regrown), ops.tensor_list_length(shorter)


def element_shapes(feed):
    lists = reserved(feed), reserved(feed, 1, ints(-1, 2)), rows(feed, (3,), ints())
    return [ops.tensor_list_element_shape(x, shape_type=t) for x in lists for t in (np.int32, np.int64)]


def lists_of_lists(feed):
    outer = ops.empty_tensor_list(ints(), -1, element_dtype=ow.Variant)
    outer = ops.tensor_list_push_back(outer, rows(feed))
    summed = ops.add_n([outer, ops.zeros_like(outer), outer])
    return stack(ops.tensor_list_pop_back(summed, ints(), element_dtype=ow.Variant)[1])


def zeros_keep_the_shapes_of_items(feed):
    pieces = ops.tensor_list_split(feed(sample((3, 2))), ints(-1, 2), np.array([1, 2]))
    zeros = ops.zeros_like(pieces)
    written = ops.add_n([ops.tensor_list_set_item(zeros, 0, feed(sample((1, 2)))), zeros])
    return concat(written), ops.tensor_list_pop_back(ops.zeros_like(written), ANY, **F)[1]


def scatter(feed, indices, size):
    return ops.tensor_list_scatter_v2(feed(sample((2, 2))), feed(indices), ANY, size)


def pushed(feed, limit):
    items = ops.empty_tensor_list(ints(2), limit, **F)
    return ops.tensor_list_push_back(ops.tensor_list_push_back(items, feed(sample(2))), feed([1.0, 2.0]))


def grown(feed):
    return ops.tensor_list_set_item(rows(feed), 4, feed(sample(2)), resize_if_index_out_of_bounds=True)


ACCEPTED = [
    *(old_versions_stay, element_shapes, lists_of_lists, zeros_keep_the_shapes_of_items),
    lambda feed: stack(one_set(feed), num_elements=3),
    lambda feed: stack(reserved(feed, 2, ints(-1, 2)), ints(3, -1)),
    lambda feed: stack(reserved(feed, 0, ints(2))),
    lambda feed: stack(pushed(feed, 2)),
    lambda feed: stack(grown(feed)),
    lambda feed: stack(ops.add_n([one_set(feed), rows(feed, (3, 2, 2)), reserved(feed)])),
    lambda feed: ops.tensor_list_get_item(one_set(feed), 0, ANY, **F),
    lambda feed: ops.tensor_list_pop_back(reserved(feed), ints(2), **F)[1],
    lambda feed: ops.tensor_list_gather(one_set(feed), feed([2, 1, 1]), ANY, **F),
    lambda feed: ops.tensor_list_gather(rows(feed), feed(ints()), ints(2), **F),
    lambda feed: stack(scatter(feed, [3, 0], -1)),
    lambda feed: stack(scatter(feed, [1, 1], 4)),
    lambda feed: stack(ops.tensor_list_scatter(feed(sample(2)), feed([2, 0]), ints())),
    lambda feed: stack(ops.tensor_list_scatter_into_existing_list(rows(feed), feed(sample((2, 2))), feed([3, 0]))),
    lambda feed: concat(ops.tensor_list_split(feed(sample((5, 2))), ints(-1, 2), feed([2, 0, 3], np.int64))),
    lambda feed: concat(one_set(feed)),
    lambda feed: concat(one_set(feed, ints(-1, 2))),
    lambda feed: concat(one_set(feed, ints(-1, 2)), ANY, [1, 2, 3]),
    lambda feed: concat(one_set(feed), ints(-1, 2), [1, 2, 3]),
    lambda feed: concat(reserved(feed, 2), ints(3, 2)),
    lambda feed: concat(reserved(feed, 0), ints(-1, 2)),
    lambda feed: ops.tensor_list_concat(rows(feed, (3, 2, 2)), element_shape=[6, 2], **F),
]
REFUSED = [
    lambda feed: stack(reserved(feed)),
    lambda feed: stack(reserved(feed, -1)),
    lambda feed: stack(reserved(feed, 1, np.int32(2))),
    lambda feed: stack(rows(feed), num_elements=2),
    lambda feed: stack(rows(feed), ints(3)),
    lambda feed: stack(rows(feed, ())),
    lambda feed: stack(rows(feed, (3, 2), ints(3))),
    lambda feed: stack(pushed(feed, 1)),
    lambda feed: stack(ops.tensor_list_push_back(rows(feed), feed(sample(3)))),
    lambda feed: stack(ops.tensor_list_push_back(rows(feed), feed([1, 2]))),
    lambda feed: stack(ops.tensor_list_set_item(rows(feed), feed(3), feed(sample(2)))),
    lambda feed: stack(ops.tensor_list_set_item(rows(feed), feed(-1), feed(sample(2)))),
    lambda feed: stack(ops.tensor_list_resize(rows(feed), feed(-1))),
    lambda feed: stack(ops.add_n([rows(feed), rows(feed, (2, 2))])),
    lambda feed: stack(scatter(feed, [0, 2], 2)),
    lambda feed: stack(scatter(feed, [0, -1], -1)),
    lambda feed: stack(scatter(feed, [0], -1)),
    *(lambda feed, i=i: ops.tensor_list_get_item(rows(feed), feed(i), ANY, **F) for i in (-1, 3)),
    lambda feed: ops.tensor_list_get_item(rows(feed), 0, ANY, element_dtype=np.int32),
    lambda feed: ops.tensor_list_gather(rows(feed), feed([3]), ANY, **F),
    lambda feed: ops.tensor_list_pop_back(reserved(feed, 0, ints()), ANY, **F)[1],
    lambda feed: concat(rows(feed, (3,))),
    lambda feed: concat(one_set(feed), ints(3, 2)),
    lambda feed: concat(rows(feed, (3, 2, 2), ints(-1, 2)), ints(6, 2)),
    lambda feed: concat(rows(feed, (3, 2, 2), ints(2, 2)), ints(6, 2)),
    lambda feed: concat(reserved(feed, 2, ints(-1, 2))),
    lambda feed: concat(ops.tensor_list_split(feed(sample(4)), ANY, feed([2, 1], np.int64))),
]
CASES = [
    *(round_trip(sample((3, 2), dtype)) for dtype in (np.float16, bfloat16, np.complex64, np.uint8, np.bool_)),
    *map(round_trip, (sample(3), sample((2, 0)), strings(["a\0", "b"]))),
    *map(scenario, ACCEPTED),
    *(scenario(build).refuses() for build in REFUSED),
]
