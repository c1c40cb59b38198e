"""Compares two states of a project. What it finds is data, which the history rules put into words."""
