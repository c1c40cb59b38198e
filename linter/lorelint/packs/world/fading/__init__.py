"""When a memory fades, and when it comes back."""
