"""Works out the settings and field tables that describe a repository's files."""
