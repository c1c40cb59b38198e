"""Changes to a project that are planned in memory."""
