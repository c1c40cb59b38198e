"""Merges two branches' versions of a file, field by field."""
