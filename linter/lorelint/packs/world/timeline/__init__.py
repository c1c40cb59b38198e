"""An NPC's memories in time: the rules about their dates, and their order as `show` gives it."""
