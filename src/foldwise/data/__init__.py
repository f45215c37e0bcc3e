"""Rows, folds and predictions, the checks of the user's input, and errors."""
