"""Runs the rules, compares two states, applies fixes and writes safely."""
