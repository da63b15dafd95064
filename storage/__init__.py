"""Checkpoint and TFRecord files, as plain arrays and bytes."""
