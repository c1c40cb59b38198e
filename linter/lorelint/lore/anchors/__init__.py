"""An anchor's dense string: how it is read, and when it comes to mind."""
