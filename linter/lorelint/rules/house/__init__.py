"""A project's own rules, made from `[[house_rules]]`."""
