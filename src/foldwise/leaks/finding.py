"""One thing that an audit found, and what to do about it."""

from dataclasses import dataclass
from typing import Any, Literal

from foldwise.data.messages import message

Kind = Literal[
    "copy", "near copy", "target mean", "row id", "entity", "time", "duplicates", "drift"
]

DUPLICATES = "duplicates"
"""What stands for duplicate rows where a column is asked for."""
_LEAVE_OUT = "If new rows will not have it, {leave_out}."
_REMEDIES: dict[Kind, str] = {
    "copy": "A model would only repeat it, so {leave_out}.",
    "near copy": _LEAVE_OUT,
    "target mean": "If it was computed from the target, {leave_out}. {encode_in_folds}.",
    "row id": "If the order means nothing, {leave_out}. If it is the order in time, {use_as_time}.",
    "entity": "If new rows will have new values of it, {use_as_groups}.",
    "time": "If new rows will come later, {use_as_time}.",
    "duplicates": "If they are the same cases, {keep_copies_together}.",
    "drift": "Check how it was recorded. If it has really changed, the scores may not hold there.",
}


@dataclass(frozen=True)
class Finding:
    kind: Kind
    column: Any
    """None for duplicate rows, and for drift that no single column shows."""
    evidence: str
    strength: float
    """From 0 to 1: a share of the target's variance or of the rows; for drift, an AUC."""
    expression: str = ""
    """The Python that gives the column's values, such as `X['date']`."""
    is_allowed: bool = False
    """Whether the user has said that it does no harm."""

    @property
    def remedy(self) -> str:
        return message(_REMEDIES[self.kind], column=self.column, values=self.expression)

    @property
    def name(self) -> Any:
        """What the user lists to allow it."""
        return DUPLICATES if self.kind == "duplicates" else self.column

    @property
    def needs_a_model_to_see_it(self) -> bool:
        """Entities and time leak through the other columns too."""
        return self.kind in ("copy", "near copy", "target mean", "row id", "duplicates")

    @property
    def text(self) -> str:
        """The evidence and the remedy, with the way to accept it where there is one."""
        template = "{evidence} {remedy}"
        if self.is_allowed:
            template = "{evidence} This was allowed."
        elif self.kind not in ("copy", "drift"):
            template += " {otherwise_allow}"
        return message(template, evidence=self.evidence, remedy=self.remedy, name=self.name)
