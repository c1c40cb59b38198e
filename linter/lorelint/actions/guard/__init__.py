"""Guards the files of a project while a coding agent works on them."""
