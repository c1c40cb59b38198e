"""The server for agents: the Python API as the tools of the Model Context Protocol."""
