"""How often the interval misses a known truth, and how many real winners it finds."""
