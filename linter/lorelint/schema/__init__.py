"""JSON Schemas: derived from the spec, loaded, and applied."""
