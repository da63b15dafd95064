import numpy as np

import opwright as ow
from opwright import ops
from tests.table.rows import Runs, bfloat16, row, sample, scenario

NAMES = ["d/a.txt", "d/b.txt", "d/.c.txt", "d/e/f.txt", "d/x*y", "top.txt"]


def matching(pattern):
    def matching_files(feed):
        return Runs([ops.write_file(name, "") for name in NAMES], ops.matching_files(feed(pattern)))

    return scenario(matching_files)


@scenario
def written_bytes_are_read(feed):
    return Runs(ops.write_file(feed("new/folder/f"), feed(b"\xff\r\n\0")), ops.read_file(feed("new/folder/f")))


def restored(names, slices, dtypes):
    def save_merge_restore(feed):
        first = ops.save_v2("a/part", ["w", "s"], ["4 2 0,2:-", ""], [feed(sample((2, 2))), feed(["x\0", ""])])
        second = ops.save_v2("b/part", ["w", "h"], ["4 2 2,2:-", ""], [feed(np.eye(2, dtype="f")), feed(bfloat16(3))])
        merged = ops.merge_v2_checkpoints(["a/part", "b/part"], "model")
        return Runs([first, second], merged, ops.restore_v2(feed("model"), names, slices, dtypes=dtypes))

    return scenario(save_merge_restore)


CASES = [
    written_bytes_are_read,
    row("ReadFile", "no such file").refuses(),
    row("ReadFile", ["a", "b"]).refuses(),
    row("WriteFile", "f", ["a", "b"]).refuses(),
    *map(matching, ("d/*.txt", "*/*/?.txt", "d/[^a].txt", "d/x\\*y", "d/e", "*.txt", "./d/*", "top.txt", "none/*")),
    matching(["d/b*", "d/[a-b].txt"]),
    row("ShardedFilename", "base", 3, 123456),
    row("ShardedFilename", ["base"], 3, 4).refuses(),
    row("ShardedFilespec", "base", 12),
    restored(["s", "w", "h"], ["", "", ""], [ow.String, np.float32, bfloat16]),
    restored(["w"], ["4 2 1,2:1,1"], [np.float32]),
    restored(["w"], [""], [np.int32]).refuses(),
    restored(["v"], [""], [np.float32]).refuses(),
    restored(["w"], ["", ""], [np.float32]).refuses(),
    row("RestoreV2", "no such checkpoint", ["w"], [""], dtypes=[np.float32]).refuses(),
    row("SaveV2", "model", ["a", "b"], ["", ""], [1.0]).refuses(),
]
