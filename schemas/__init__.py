"""The JSON Schemas derived from the spec pages."""
