"""Which memories come to an NPC's mind, and the prompt that they go into."""
