"""One page, built from each analysis's own section."""

from foldwise.report.page import write_report

__all__ = ["write_report"]
