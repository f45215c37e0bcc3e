"""The checks of a study's table: when they run, what they refuse, and what is stored."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from foldwise.data.errors import FoldwiseError, notice
from foldwise.data.messages import joined, message, reword
from foldwise.data.setup import Setup
from foldwise.data.table import Table, column_names, take_rows, to_pandas
from foldwise.leaks import Finding, scan
from foldwise.store import Store
from foldwise.store.records import FindingRecord

TABLE, NEW_ROWS = "table", "new rows"
"""Where findings come from, besides a candidate's own features, which go by its key."""
_MOST_SHOWN = 5


@dataclass(frozen=True, eq=False)
class AuditRules:
    allow: Collection[Any] = ()
    stops: bool = False
    """Whether a finding that is not allowed is an error, as on the command line."""
    is_quiet: bool = False
    terms: Mapping[str, str] | None = None
    """How to word the remedies in a warning, for a caller with other arguments than Study's."""
    left_out: pd.DataFrame | None = None
    """Columns that no model sees, with a row for each of X's. They may show an entity or a date."""

    @classmethod
    def of(cls, allow: Any) -> "AuditRules":
        if isinstance(allow, cls):
            return allow
        is_one = isinstance(allow, str) or not isinstance(allow, Iterable)
        return cls([allow] if is_one else list(allow))

    def applied(self, findings: Iterable[Finding]) -> list[Finding]:
        return [replace(e, is_allowed=e.kind != "copy" and e.name in self.allow) for e in findings]


def audit_table(table: Table, setup: Setup, rules: AuditRules) -> list[Finding]:
    """`table` holds the rows outside the holdout. Raises, or warns, as the rules say."""
    found = scan(table, setup.rows, setup.folds)
    if len(column_names(table)) == 1:  # How well the only feature predicts is the user's question.
        found = [each for each in found if each.kind != "near copy"]
    if rules.left_out is not None and len(rules.left_out.columns):
        others = take_rows(rules.left_out, setup.positions).set_axis(table.index)
        whole = scan(pd.concat([to_pandas(table), others], axis=1), setup.rows, setup.folds)
        found = [e for e in found if e.needs_a_model_to_see_it]
        found += [e for e in whole if not e.needs_a_model_to_see_it]
    found = rules.applied(found)
    open_findings = [each for each in found if not each.is_allowed]
    if open_findings and rules.stops:
        raise FoldwiseError(
            summary("The scores would mislead, so nothing was fitted.", open_findings)
        )
    if open_findings and not rules.is_quiet:
        text = summary("The scores may mislead.", open_findings)
        notice(reword(text, rules.terms) if rules.terms else text)
    return found


def summary(opening: str, findings: Sequence[Finding]) -> str:
    lines = [message("- {text}", text=each.text) for each in findings[:_MOST_SHOWN]]
    if rest := len(findings[_MOST_SHOWN:]):
        lines.append(message("There are {rest:,} more; see {audit}.", rest=rest))
    return joined("\n", [opening, *lines])


def store_findings(store: Store, source: str, findings: Sequence[Finding]) -> None:
    """They replace the earlier ones from that source."""
    records = {}
    for place, each in enumerate(findings):
        column = each.column if isinstance(each.column, int | None) else str(each.column)
        records[f"{source} {place}"] = FindingRecord(source, **vars(replace(each, column=column)))
    with store.transaction():
        for name, earlier in store.findings.read_all().items():
            if earlier.source == source and name not in records:
                del store.findings[name]
        store.findings.update(records)


def stored_findings(
    store: Store, keys: Collection[str], only_if_seen: bool = False
) -> list[Finding]:
    """Those of the table, of the latest new rows, and of the columns that these candidates see."""
    found: dict[tuple[str, Any], Finding] = {}
    for record in store.findings.read_all().values():
        fields = dict(vars(record))
        source = fields.pop("source")
        each = Finding(**fields)
        must_be_seen = only_if_seen and each.needs_a_model_to_see_it
        if source in keys or (source in (TABLE, NEW_ROWS) and not must_be_seen):
            found.setdefault((each.kind, each.column), each)
    return sorted(found.values(), key=lambda each: (each.is_allowed, each.kind == "drift"))
