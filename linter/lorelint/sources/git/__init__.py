"""Commits and the index as snapshots, and all else that is asked of git."""
