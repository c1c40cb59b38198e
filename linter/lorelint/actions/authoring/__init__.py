"""The commands that add to a world, or move it on."""
