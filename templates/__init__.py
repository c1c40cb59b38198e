"""What the generators write from."""
