"""Anchors: an agent's compact sense of self."""
