"""Tells a memory from what a language model wrote around it."""
