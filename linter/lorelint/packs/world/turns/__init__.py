"""Turns: all that one scene does to one NPC, as a model writes it in JSON."""
