import numpy as np

from opwright import String
from opwright.opdefs import protos
from tests.table.rows import row, strings

NONE = np.empty(0, object)
TYPES = {"f": np.float32, "i": np.int64, "s": String}  # By the first letter of a feature's name.
REQUIRED = {"f": np.float32([]), "i": np.int64([]), "s": NONE}


def feature(key, values):
    field = {"f": "float_list", "i": "int64_list", "s": "bytes_list"}[key[0]]
    return {} if values is None else {field: {"value": values}}


def features(values):
    return {"feature": {key: feature(key, items) for key, items in values.items()}}


def example(**values):
    return protos.Example(features=features(values)).SerializeToString(deterministic=True)


def sequence(context, **lists):
    steps = {key: {"feature": [feature(key, values) for values in rows]} for key, rows in lists.items()}
    message = protos.SequenceExample(context=features(context), feature_lists={"feature_list": steps})
    return message.SerializeToString(deterministic=True)


def types(keys):
    return [TYPES[key[0]] for key in keys]


def vector(keys):
    return strings(list(keys)) if keys else NONE


def parse(op, records, sparse=(), dense=None, ragged=(), names=NONE, **attrs):
    """`dense` maps each key to a shape and a default, or None for no default."""
    dense = dense or {}
    defaults = [REQUIRED[key[0]] if default is None else default for key, (_, default) in dense.items()]
    attrs = {"sparse_types": types(sparse), "dense_shapes": [shape for shape, _ in dense.values()]} | attrs
    if op == "ParseExample":
        return row(op, records, names, list(sparse), list(dense), defaults, **attrs)
    attrs["num_sparse"] = len(sparse)
    if op == "ParseSingleExample":
        return row(op, records, defaults, sparse_keys=list(sparse), dense_keys=list(dense), **attrs)
    attrs |= {"ragged_value_types": types(ragged), "ragged_split_types": [np.int32, np.int64, np.int64][: len(ragged)]}
    return row(op, records, names, vector(sparse), vector(dense), vector(ragged), defaults, **attrs)


def parse_each_way(records, **wanted):
    """As a batch, and the last record on its own."""
    return [
        parse("ParseExample", records, **wanted),
        parse("ParseExampleV2", records, **wanted),
        parse("ParseExampleV2", records[-1], **wanted),
        parse("ParseSingleExample", records[-1], **wanted),
    ]


def parse_sequences(op, records, context=None, sparse=(), dense=None, optional=(), ragged=(), context_sparse=()):
    context, dense = context or {}, dense or {}
    defaults = [REQUIRED[key[0]] if default is None else default for key, (_, default) in context.items()]
    attrs = {
        "context_sparse_types": types(context_sparse),
        "context_dense_shapes": [shape for shape, _ in context.values()],
        "feature_list_sparse_types": types(sparse),
        "feature_list_dense_types": types(dense),
        "feature_list_dense_shapes": list(dense.values()),
    }
    keys = {
        "context_sparse_keys": list(context_sparse),
        "context_dense_keys": list(context),
        "feature_list_sparse_keys": list(sparse),
        "feature_list_dense_keys": list(dense),
    }
    if op == "ParseSingleSequenceExample":
        return row(op, records, vector(optional), *keys.values(), defaults, "name", **attrs)
    attrs |= {"Ncontext_sparse": len(context_sparse), "Nfeature_list_sparse": len(sparse)}
    attrs["Nfeature_list_dense"] = len(dense)
    if op == "ParseSequenceExample":
        attrs |= {"Ncontext_dense": len(context), "feature_list_dense_missing_assumed_empty": list(optional)}
        return row(op, records, NONE, defaults, **keys, **attrs)
    for part in ("context", "feature_list"):
        attrs[f"{part}_ragged_value_types"] = types(ragged)
        attrs[f"{part}_ragged_split_types"] = [np.int32, np.int64, np.int64][: len(ragged)]
    key_inputs = map(vector, [context_sparse, context, ragged, sparse, dense, ragged])
    return row(op, records, NONE, *key_inputs, np.array([key in optional for key in dense], bool), defaults, **attrs)


def parse_sequences_each_way(records, **wanted):
    return [
        parse_sequences("ParseSequenceExample", records, **wanted),
        parse_sequences("ParseSequenceExampleV2", records, **wanted),
        parse_sequences("ParseSequenceExampleV2", records[-1], **wanted),
        parse_sequences("ParseSingleSequenceExample", records[-1], **wanted),
    ]


def without_uninitialised_scalars(results):
    """TensorFlow never writes the batch splits of a single record."""
    return [result for result in results if result.ndim]


def refused(cases):
    return [case.refuses() for case in cases]


FULL = example(f=[1.5, -2], i=[2**40, -1, 3, 4], s=[b"a\0", b"\xff"], s1=[b"x"])
RECORDS = [b"", example(f=None, i=[5, 6], s=[]), FULL]
ONE = np.float32([1, 2])
WRONG_KIND = protos.Example(features={"feature": {"f": feature("i", [])}}).SerializeToString()
SEQUENCES = [
    sequence({}, f=[[1, 2]], s=[]),
    sequence({"f": [1, 2], "i": [7], "s": [b"c"]}, f=[[3, 4], [5, 6]], i=[[1], [], [2, 3], []], s=[[b"a\0"], [b""]]),
]

CASES = [
    *parse_each_way(RECORDS, sparse=["f", "i", "s", "i_missing"]),
    *parse_each_way(RECORDS, dense={"f": ([2], ONE), "s1": ([], strings("d\0")), "i_missing": ([1], np.int64([9]))}),
    *parse_each_way(RECORDS, dense={"i": ([None, 2], np.int64(-1)), "s": ([None], strings("p\0"))}),
    *parse_each_way([FULL, FULL], sparse=["s"], dense={"i": ([2, 2], None), "s1": ([], None)}),
    *parse_each_way([FULL + example(f=[3, 4])], dense={"f": ([2], None)}),
    *parse_each_way([example(f=None)], sparse=["i"], dense={"f": ([2], ONE), "s": ([None], strings(""))}),
    *refused(parse_each_way([example(f=[])], dense={"f": ([0], None)})),
    *(parse("ParseExampleV2", x, ragged=["f", "i", "s"]) for x in (RECORDS, FULL, b"", NONE)),
    parse("ParseExampleV2", NONE, sparse=["s"], dense={"f": ([2], None), "i": ([None], np.int64(0))}),
    parse("ParseExampleV2", RECORDS, sparse=["f"], names=["a", "b", "c"]),
    parse("ParseExampleV2", RECORDS, sparse=["f"], names=["a"]).refuses(),
    parse("ParseExampleV2", [RECORDS], sparse=["f"]).refuses(),
    parse("ParseExampleV2", RECORDS, sparse=["f"], sparse_types=[np.int64]).refuses(),
    parse("ParseExample", FULL, sparse=["f"]).refuses(),
    *refused(parse_each_way([b"not a record"], sparse=["f"])),
    *refused(parse_each_way([FULL[:-3]], sparse=["f"])),
    *refused(parse_each_way([WRONG_KIND], sparse=["f"])),
    *refused(parse_each_way([b""], dense={"f": ([2], None)})),
    *refused(parse_each_way([example(f=[])], dense={"f": ([2], ONE)})),
    *refused(parse_each_way([FULL], dense={"f": ([3], None)})),
    *refused(parse_each_way([FULL], dense={"f": ([2], ONE[:1])})),
    *refused(parse_each_way([FULL], dense={"f": ([None], ONE)})),
    *refused(parse_each_way([FULL], dense={"i": ([None, 3], np.int64(0))})),
    *parse_sequences_each_way(SEQUENCES, context={"f": ([2], ONE)}, context_sparse=["i", "s"], sparse=["i", "s"]),
    *parse_sequences_each_way(SEQUENCES, dense={"f": [2], "s": [], "i_missing": [3]}, optional=["i_missing"]),
    *parse_sequences_each_way([b""], context={"s": ([], strings("d\0"))}, context_sparse=["f"], sparse=["f"]),
    *parse_sequences_each_way([sequence({}, i=[None, [1], None])], sparse=["i"]),
    *(
        parse_sequences("ParseSequenceExampleV2", x, ragged=["f", "i", "s"]).up_to(without_uninitialised_scalars)
        for x in (SEQUENCES, SEQUENCES[1], b"")
    ),
    *refused(parse_sequences_each_way([sequence({"f": None})], context={"f": ([2], ONE)})),
    parse_sequences("ParseSequenceExampleV2", NONE, dense={"f": [2]}, sparse=["i"], ragged=["s"]),
    *refused(parse_sequences_each_way([b"not a record"], sparse=["f"])),
    *refused(parse_sequences_each_way([b""], dense={"f": [2]})),
    *refused(parse_sequences_each_way([b""], context={"f": ([2], None)})),
    *refused(parse_sequences_each_way(SEQUENCES, dense={"f": [3]})),
    *refused(parse_sequences_each_way(SEQUENCES, dense={"i": [1]}, optional=["i"])),
    *refused(parse_sequences_each_way(SEQUENCES, context={"f": ([1], ONE[:1])})),
]
