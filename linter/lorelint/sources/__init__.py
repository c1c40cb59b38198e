"""Snapshots: the work tree, the index, a commit, and an overlay in memory."""
