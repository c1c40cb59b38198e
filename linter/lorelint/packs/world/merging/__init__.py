"""What the merge driver knows of souls, towns and memories."""
