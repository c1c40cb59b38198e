"""What can be made of broken files."""
