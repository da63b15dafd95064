"""Gradient rules, in modules named for the op families. Each is imported on first use."""
