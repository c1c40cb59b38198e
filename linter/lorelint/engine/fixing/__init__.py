"""Applies the fixes that the rules offer."""
