"""Merges two branches' versions of a soul, a town or a memory."""
