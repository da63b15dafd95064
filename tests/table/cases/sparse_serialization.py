import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import row, sample, scenario, strings

INDICES, SHAPE = np.int64([[0, 1], [0, 3], [2, 0]]), np.int64([4, 5])


def round_trip(serialize, out_type, values, deserialize=ops.deserialize_sparse, dtype=None):
    def serialized_and_back(feed):
        fed = feed(values)
        return deserialize(serialize(feed(INDICES), fed, feed(SHAPE), out_type=out_type), dtype=dtype or fed.dtype)

    return scenario(serialized_and_back)


def batches_of_batches(*inputs, out_type):
    return ops.reshape(ops.serialize_many_sparse(*inputs, out_type=out_type), [2, 2, 3])


def of_two_shapes(indices, values, shape, out_type):
    return ops.pack(
        [ops.serialize_sparse(indices, values, shape + extra, out_type=out_type) for extra in ([2, 0], [0, 1])]
    )


CASES = [
    *(
        round_trip(serialize, out_type, values)
        for serialize in (ops.serialize_sparse, ops.serialize_many_sparse, batches_of_batches, of_two_shapes)
        for out_type in (ow.String, ow.Variant)
        for values in (sample(3), strings(["a", "b\0", ""]))
    ),
    round_trip(ops.serialize_many_sparse, ow.String, sample(3, np.int8), ops.deserialize_many_sparse),
    *(round_trip(ops.serialize_sparse, out, sample(3), dtype=np.int32).refuses() for out in (ow.String, ow.Variant)),
    row("SerializeSparse", INDICES, sample(3), SHAPE),
    row("SerializeManySparse", INDICES[:, :1], sample(3), SHAPE[:1]).refuses(),
    row("DeserializeSparse", strings(["a", "b", "c"]), dtype=np.float32).refuses(),
    row("DeserializeSparse", strings(["a", "b"]), dtype=np.float32).refuses(),
]
