"""What a memory becomes when it is passed on."""
