"""Runs the rules over one state."""
