"""SQL over a project: its files as tables, and one statement run on them."""
