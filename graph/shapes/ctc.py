"""Decoding for connectionist temporal classification."""

from opwright.graph.inference import shape_rule
from opwright.graph.shapes.algebra import Sizes, with_rank
from opwright.graph.static import Static


@shape_rule("CTCGreedyDecoder")
def ctc_greedy_decoder(logits: Static, lengths: Static) -> list[Sizes]:
    with_rank(lengths, 1, "sequence_length")
    return [(None, 2), (None,), (2,), (with_rank(logits, 3, "inputs")[1], 1)]
