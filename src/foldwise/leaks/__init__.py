"""Signs in a table that cross-validation will mislead. They take no model; see docs/audit.md."""

from foldwise.leaks.finding import DUPLICATES, Finding
from foldwise.leaks.scan import scan

__all__ = ["DUPLICATES", "Finding", "scan"]
