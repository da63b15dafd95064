"""Reverse-mode gradients: one engine and one set of rules, for eager ops and for graphs."""
