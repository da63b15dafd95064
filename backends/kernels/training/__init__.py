"""Optimizer steps. A kernel serves both the reference op, which returns its variable, and the resource op."""
