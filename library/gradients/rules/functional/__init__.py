"""Gradient rules of calls, branches and loops."""
