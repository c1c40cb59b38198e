"""Brings a workspace to the disk, whole or not at all."""
