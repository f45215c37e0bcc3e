"""Estimators for users to keep: `Trimmed`, and a candidate trained on all rows."""
