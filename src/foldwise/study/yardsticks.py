"""The study's own metric, and how its file remembers it."""

from typing import Any

from foldwise.core.rows import Rows
from foldwise.core.table import Table
from foldwise.keys import fingerprint
from foldwise.results.derive.archive import Yardstick
from foldwise.scoring import Metric, resolve_metric
from foldwise.store import Store


def remember_yardstick(store: Store, metric: Metric, table: Table) -> Yardstick:
    # The user's own scorer is handed the test rows, so its scores depend on the table too.
    stored_as = None if metric.is_named else fingerprint(metric.scorer, table)
    store.settings["scoring"] = {"name": metric.name, "stored_as": stored_as}
    return Yardstick(metric, stored_as)


def recall_yardstick(store: Store, rows: Rows) -> Yardstick:
    scoring = store.settings["scoring"]
    if scoring["stored_as"] is None:
        return Yardstick(resolve_metric(scoring["name"], rows))
    return Yardstick(Metric(scoring["name"], _absent, False), scoring["stored_as"], has_code=False)


def _absent(*_: Any) -> float:
    raise AssertionError("A scorer that has no code is never called.")
