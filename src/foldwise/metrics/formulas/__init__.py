"""Fast formulas that score all folds at once. `metrics/table.py` gives each its name."""
