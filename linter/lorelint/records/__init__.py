"""A project as records: where each kind of file lives, and how it is read."""
