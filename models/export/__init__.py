"""Traced functions to a SavedModel."""
