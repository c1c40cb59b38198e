"""Bytes to values with spans, text edits, and the recovery of broken files."""
