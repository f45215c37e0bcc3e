"""Leaks in the table, and drift between it and new rows."""
