"""An NPC's memories in order, as `show` gives them."""
