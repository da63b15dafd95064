"""Gradient rules of the nn family."""
