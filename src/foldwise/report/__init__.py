"""One page from many results. It computes nothing; `study.reporting` gathers what it shows."""

from foldwise.report.contents import Contents, Model
from foldwise.report.page import render

__all__ = ["Contents", "Model", "render"]
