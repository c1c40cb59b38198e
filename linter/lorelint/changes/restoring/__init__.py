"""Finds what a past change lost and is still lacking, and puts it back."""
