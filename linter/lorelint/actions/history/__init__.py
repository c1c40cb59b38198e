"""The commands that read git's history."""
