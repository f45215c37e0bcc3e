"""Make a study's archive from the user's arguments, or open a stored one."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.table import Table, take_rows
from foldwise.engine.evaluator import Evaluator
from foldwise.metrics import resolve_metric
from foldwise.results.derive.archive import Archive
from foldwise.store import Store
from foldwise.study.inputs import notice_lost_columns
from foldwise.study.setup.duplicates import notice_duplicates
from foldwise.study.setup.new_record import is_whole, new_record
from foldwise.study.setup.reopening import adopt


def make_archive(X: Table, y: Any, path: Path | None, random_state: Any, **design: Any) -> Archive:
    """`design` is as `new_record` takes it. Bad input is refused before any file is made."""
    draw = partial(new_record, X, y, seed=_seed(random_state, path), **design)
    record = draw()
    metric = resolve_metric(design["scoring"], record.rows, take_rows(X, record.positions))
    Evaluator(
        metric, record.rows, record.folds, table=take_rows(X, record.positions)
    )  # Refuses folds that are too small.
    store = Store(path)
    with store.transaction():
        record = adopt(store, record, draw)
        table = take_rows(X, record.positions) if record.holdout.any() else X
        archive = Archive(record, store, table, metric)
        archive.prepare_for_readers()
    notice_duplicates(table, record.rows)
    notice_lost_columns(store, X)
    return archive


def open_archive(path: Path) -> Archive:
    store = Store(path, create=False)
    record = store.read_record()
    if record is None:
        raise StoreError(f"{path} is empty: no study was stored in it. Check the path.")
    return Archive.without_data(record, store)


def _seed(random_state: Any, path: Path | None) -> int:
    if is_whole(random_state) and 0 <= random_state < 2**32:
        return int(random_state)
    if not isinstance(random_state, np.random.RandomState | None):
        raise FoldwiseError(
            f"random_state is {random_state!r}. Give a whole number from 0 to 2**32."
        )
    stored = Store(path).read_record() if path and path.exists() else None
    return stored.seed if stored else int(check_random_state(random_state).randint(2**20))
