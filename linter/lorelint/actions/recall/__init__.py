"""What an NPC remembers."""
