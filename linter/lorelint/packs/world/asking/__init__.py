"""Questions about a whole world: its tables for `query`, and what its people think of a subject."""
