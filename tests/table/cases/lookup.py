from pathlib import Path

import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import Runs, sample, scenario, strings

WORDS = {"key_dtype": ow.String, "value_dtype": np.int64}
EXPORTED = {"Tkeys": ow.String, "Tvalues": np.int64}
KEYS, IDS, MISSING = strings(["a", "b\0", ""]), np.array([5, 6, 7]), np.int64(-1)
ASKED = strings([["", "b"], ["b\0", "a"]])


def in_any_order(results):
    return [np.sort(array, axis=None) for array in results]


def static(keys=KEYS, values=IDS, asked=ASKED, default=MISSING, again=None):
    def hash_table(feed):
        table = ops.hash_table_v2(**WORDS)
        first = [] if keys is None else ops.initialize_table_v2(table, feed(keys), feed(values))
        second = [] if again is None else ops.lookup_table_import_v2(table, feed(KEYS[:again]), feed(IDS[:again]))
        found = ops.lookup_table_find_v2(table, feed(asked), feed(default))
        return Runs(ops.lookup_table_size_v2(table), first, second, [found, ops.lookup_table_size_v2(table)])

    return scenario(hash_table)


def changed(create, keys, values, default):
    def insert_remove_find(feed):
        table = create()
        last = ops.lookup_table_insert_v2(table, feed(keys[[2, 0, 1, 2]]), feed(values[[0, 0, 1, 2]]))
        last = ops.LookupTableRemoveV2().after(last).build(table, feed(keys[[0, 0, 1]]))
        last = ops.LookupTableInsertV2().after(last).build(table, feed(keys[[1]]), feed(values[[2]]))
        found = ops.LookupTableFindV2().after(last).build(table, feed(keys), feed(default))
        return found, ops.LookupTableSizeV2().after(last).build(table)

    return scenario(insert_remove_find)


def dense(empty=MISSING, deleted=None, **attrs):
    attrs = {"value_dtype": np.float32, "initial_num_buckets": 8} | attrs
    return ops.mutable_dense_hash_table_v2(empty, empty - 1 if deleted is None else deleted, **attrs)


def buckets(keys, empty, deleted=None, count=8):
    def export_and_import(feed):
        table, copy = dense(empty, deleted, initial_num_buckets=count), dense(empty, deleted)
        exported = ops.lookup_table_export_v2(table, Tkeys=ow.constant(keys).dtype, Tvalues=np.float32)
        inserted = ops.lookup_table_insert_v2(table, feed(keys), feed(sample(len(keys))))
        found = ops.lookup_table_find_v2(copy, feed(keys), 0.0)
        return Runs(inserted, exported, ops.lookup_table_import_v2(copy, *exported), found)

    return scenario(export_and_import)


def import_replaces(feed):
    table = ops.mutable_hash_table_v2(**WORDS)
    old = ops.lookup_table_insert_v2(table, feed("old"), feed(MISSING))
    new = ops.lookup_table_import_v2(table, feed(KEYS), feed(IDS))
    exported = ops.lookup_table_export_v2(table, **EXPORTED)
    return Runs(exported, old, new, exported)


def names_share_a_table(feed):
    first, second, other = (ops.hash_table_v2(shared_name="t", container=c, **WORDS) for c in ("", "", "other"))
    by_node = ops.hash_table_v2(use_node_name_sharing=True, name="t", **WORDS)
    sizes = [ops.lookup_table_size_v2(table) for table in (second, other, by_node)]
    return Runs(ops.initialize_table_v2(first, feed(KEYS), feed(IDS)), sizes)


def anonymous_static(feed):
    table = ops.anonymous_hash_table(**WORDS)
    ready = ops.initialize_table_v2(table, feed(KEYS), feed(IDS))
    return Runs(
        ops.LookupTableFindV2().after(ready).build(table, feed(ASKED), MISSING), ops.lookup_table_size_v2(table)
    )


def static_is_fixed(feed):
    return ops.lookup_table_insert_v2(ops.hash_table_v2(**WORDS), feed(KEYS), feed(IDS))


def reference_handles(feed):
    Path("words.txt").write_text("a\nb\n")
    fixed, from_file, mutable = ops.hash_table(**WORDS), ops.hash_table(**WORDS), ops.mutable_hash_table(**WORDS)
    return Runs(
        ops.initialize_table(fixed, feed(KEYS), feed(IDS)),
        ops.initialize_table_from_text_file(from_file, "words.txt", key_index=-2, value_index=-1),
        ops.lookup_table_import(mutable, feed(KEYS), feed(IDS)),
        ops.lookup_table_insert(mutable, feed("b"), feed(IDS[0])),
        [ops.lookup_table_find(table, feed(ASKED), MISSING) for table in (fixed, from_file, mutable)],
        [ops.lookup_table_size(mutable), ops.lookup_table_export(mutable, **EXPORTED)],
    )


def from_text(content, key=ow.String, value=np.int64, key_index=-2, value_index=-1, **attrs):
    def text_file(feed):
        if content is not None:
            Path("vocabulary.txt").write_bytes(content)
        table = ops.hash_table_v2(key_dtype=key, value_dtype=value)
        ready = ops.initialize_table_from_text_file_v2(
            table, feed("vocabulary.txt"), key_index=key_index, value_index=value_index, **attrs
        )
        return Runs(ready, ready, ops.lookup_table_export_v2(table, Tkeys=key, Tvalues=value))

    def by_key(results):
        return [array[np.argsort(results[0])] for array in results]

    return scenario(text_file).up_to(by_key)


NUMBERS, VECTORS = np.array([3, 11, 19, -7]), np.array([[1, 2], [2, 1], [-1, 5], [9, 9]])
OF_VECTORS = {"key_dtype": np.int64, "value_dtype": np.float32, "value_shape": [2]}
COLUMNS = {"key_index": 0, "value_index": 1}
CASES = [
    static(),
    static(asked=strings("a"), again=3),
    static(asked=ASKED[:0]),
    static(default=np.array([[1, 2], [3, 4]])),
    static(KEYS[[0, 0]], IDS[[1, 1]]),
    static(KEYS[:0], IDS[:0]).refuses(),
    static(None, again=0).refuses(),
    static(KEYS[[0, 0]], IDS[:2]).refuses(),
    static(again=2).refuses(),
    static(None).refuses(),
    static(values=IDS[:2]).refuses(),
    static(asked=IDS).refuses(),
    static(default=IDS).refuses(),
    scenario(static_is_fixed).refuses(),
    *map(scenario, (names_share_a_table, anonymous_static)),
    *(scenario(build).up_to(in_any_order) for build in (import_replaces, reference_handles)),
    changed(lambda: ops.mutable_hash_table_v2(**WORDS), KEYS, IDS, MISSING),
    changed(lambda: ops.anonymous_mutable_hash_table(**WORDS), KEYS, IDS, IDS * 2),
    changed(lambda: ops.mutable_hash_table_v2(key_dtype=np.int64, value_dtype=ow.String), IDS, KEYS, "?"),
    changed(lambda: ops.mutable_hash_table_of_tensors_v2(**OF_VECTORS), NUMBERS, sample((4, 2)), sample(2)),
    changed(lambda: ops.anonymous_mutable_hash_table_of_tensors(**OF_VECTORS), NUMBERS, *sample((2, 4, 2))),
    changed(lambda: ops.mutable_hash_table_of_tensors_v2(**OF_VECTORS), NUMBERS, sample((4, 2)), 0.0).refuses(),
    changed(lambda: dense(value_shape=[2], initial_num_buckets=4), NUMBERS, sample((4, 2)), sample(2)),
    changed(lambda: dense(np.array([-1, -1])), VECTORS, sample(4), 0.0),
    changed(lambda: ops.anonymous_mutable_dense_hash_table("x", "y", value_dtype=np.int64), KEYS, IDS, MISSING),
    changed(lambda: dense(np.int64(3)), NUMBERS, sample(4), 0.0).refuses(),
    changed(lambda: dense(deleted=MISSING), NUMBERS, sample(4), 0.0).refuses(),
    changed(lambda: dense(initial_num_buckets=6), NUMBERS, sample(4), 0.0).refuses(),
    buckets(NUMBERS, MISSING),
    buckets(NUMBERS, MISSING, count=4),
    buckets(VECTORS, np.array([-1, -1])),
    buckets(KEYS, "x", "y"),
    from_text(b"a b\r\nc\rd\r\n\xc3\xa9", offset=10),
    from_text(b"\xef\xbb\xbfa\nb\nc\n\n", vocab_size=2),
    *map(from_text, (b"a\r\r\nb\r", b"a\n\r")),
    from_text(b"a\nb\n", np.int64, ow.String, -1, -2),
    from_text(b"a,1\nb, -2 ,x\n", delimiter=",", offset=3, **COLUMNS),
    from_text(b"a\t1\n", value=np.int32, offset=3, **COLUMNS),
    from_text(b"7\t1.5e3\r\n8\t-inf", np.int64, np.float32, **COLUMNS),
    *(from_text(content).refuses() for content in (b"a\n\nb\n", b"a\r\n\r\n", b"a\na\n", b"", None)),
    *(from_text(content, **COLUMNS).refuses() for content in (b"a\n", b"a\tx\n", b"a\t1_0\n", b"a\t" + b"9" * 20)),
    from_text(b"a\n", vocab_size=2).refuses(),
    from_text(b"a\n", value=np.float32).refuses(),
]
