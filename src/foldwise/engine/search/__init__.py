"""Searches over many parameters: a `space` gives settings, and a `schedule` fits them."""
