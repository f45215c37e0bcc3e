"""Signs in a table that cross-validation will mislead. The checks fit no model."""

from foldwise.leaks.finding import DUPLICATES, Finding
from foldwise.leaks.scan import scan

__all__ = ["DUPLICATES", "Finding", "scan"]
