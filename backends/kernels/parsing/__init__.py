"""Ops that read tensors out of records, text and raw bytes."""
