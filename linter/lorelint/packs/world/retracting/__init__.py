"""Taking a memory back, with all that rests on it."""
