"""What a change does to the NPCs' and towns' folders."""
