"""The manual and the atlas as web pages."""
