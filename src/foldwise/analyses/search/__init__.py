"""A search over many parameters: its result, and keeping it as a candidate."""
