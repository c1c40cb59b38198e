"""Judges a change from one state to another."""
