"""Pure knowledge of the format, stated once."""
