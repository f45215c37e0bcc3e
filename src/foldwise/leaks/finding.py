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
    "drift": "Unless that is a fault in the data, expect larger errors than the scores show.",
}


@dataclass(frozen=True)
class Finding:
    """One problem that an `Audit` found, and what to do about it.

    Attributes
    ----------
    kind : str
        The kind of problem.

        - "copy": the column is the target, perhaps rescaled or with renamed classes.
        - "near copy": the column alone predicts the target almost perfectly.
        - "target mean": the column holds the mean target of the rows that share its value.
        - "row id": rows with neighbouring ids have similar targets.
        - "entity": the column names something like a patient, whose rows have similar targets.
        - "time": rows with neighbouring dates have similar targets.
        - "duplicates": many rows repeat another row, including its target.
        - "drift": the new rows are distributed differently.
    column : str, int or None
        The column. It is None for duplicate rows, and for drift that no single column shows.
    evidence : str
        What was observed, in words.
    strength : float
        From 0 to 1: a share of the target's variance or of the rows or, for drift, an AUC.
    is_allowed : bool
        Whether you listed it in the `allow` argument of `Study`.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> X["bill"] = y + 100 * X["bmi"]
    >>> audit = fw.Study(X, y, allow=["bill"]).audit()
    >>> finding = audit.findings[0]
    >>> finding.kind, finding.column, finding.is_allowed
    ('near copy', 'bill', True)
    """

    kind: Kind
    column: Any
    evidence: str
    strength: float
    expression: str = ""
    """The Python that gives the column's values, such as `X['date']`."""
    is_allowed: bool = False

    @property
    def remedy(self) -> str:
        """What to do about it, in words."""
        return message(_REMEDIES[self.kind], column=self.column, values=self.expression)

    @property
    def name(self) -> Any:
        """What to list in the `allow` argument of `Study` to accept this finding."""
        return DUPLICATES if self.kind == "duplicates" else self.column

    @property
    def needs_a_model_to_see_it(self) -> bool:
        """False for entities, time and drift, which matter even if a model omits the column."""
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
