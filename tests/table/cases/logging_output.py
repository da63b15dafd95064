from opwright import ops
from tests.table.rows import Runs, row, sample, scenario


@scenario
def printing_appends_to_a_file(feed):
    printed = ops.print_v2(feed(b"caf\xe9"), output_stream="file://printed.txt", end="!")
    return Runs(ops.write_file("printed.txt", "start"), printed, printed, ops.read_file("printed.txt"))


CASES = [
    row("Assert", True, [sample(2)]),
    row("Assert", False, ["why", sample((2, 3))], summarize=-1).refuses(),
    row("Assert", [True], [1]).refuses(),
    row("Print", sample(2), [sample(5), "text"], message="seen: ", first_n=1, summarize=2),
    row("PrintV2", "text", output_stream="log(info)"),
    row("PrintV2", ["a", "b"]).refuses(),
    row("PrintV2", "text", output_stream="nowhere").refuses(),
    printing_appends_to_a_file,
]
