"""The rules for memories."""
