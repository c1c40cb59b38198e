"""Turns bytes into values with their positions, edits text, and recovers what unreadable files hold."""
