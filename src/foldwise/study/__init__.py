"""The one object with state, and the work that it delegates."""

from foldwise.study.short_form import compare
from foldwise.study.study import Study

__all__ = ["Study", "compare"]
