"""The commands. Each turns its flags into calls of the Python API."""
