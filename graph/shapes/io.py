from opwright.graph.inference import shape_rule
from opwright.graph.shapes.algebra import with_rank
from opwright.graph.static import Static
from opwright.opdefs.tensor_protos import Shape


@shape_rule("ReadFile", "ShardedFilename", "ShardedFilespec")
def one_string(*inputs: Static) -> Shape:
    for known in inputs:
        with_rank(known, 0, "each input")
    return ()


@shape_rule("MatchingFiles")
def matching_files(pattern: Static) -> Shape:
    return (None,)
