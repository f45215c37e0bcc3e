"""How often the interval covers a known truth, and how many real winners it finds."""
