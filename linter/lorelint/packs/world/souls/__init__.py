"""Souls: their rules, their history policy, and writing new ones."""
