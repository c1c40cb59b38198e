"""The rules that compare two states of a repository."""
