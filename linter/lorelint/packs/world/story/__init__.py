"""What a change does to each NPC and town, as `diff` tells it."""
