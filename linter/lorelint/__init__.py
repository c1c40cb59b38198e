"""lorelint."""
