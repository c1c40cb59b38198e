"""The atlas's pages on NPCs, towns and rumors."""
