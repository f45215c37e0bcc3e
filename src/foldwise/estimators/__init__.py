"""Estimators that users take away: `Trimmed`, and a candidate trained on all rows."""
