"""The rules for a project's own kinds of file."""
