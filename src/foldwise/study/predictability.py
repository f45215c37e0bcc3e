"""Can the features tell which rows are outliers?"""

from contextlib import closing, suppress

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.predictions import Failure, Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.splitting import draw_folds
from foldwise.data.table import Table, take_rows, to_pandas
from foldwise.engine.evaluator import Evaluator
from foldwise.fitting import Fitter, Recipe
from foldwise.inference import score_interval
from foldwise.metrics import resolve_metric
from foldwise.results import Predictability
from foldwise.results.derive.archive import Archive
from foldwise.store import digest_of

_FOLDS, _REPEATS = 5, 2
_MOST_ROWS_A_TREE = 5_000


def predictability(archive: Archive, n_jobs: int, marked: Array) -> Predictability | None:
    """As stored for this mask, if the features are the same or are not at hand."""
    shelf, name = archive.store.predictability, digest_of(marked)
    stored = shelf.get(name)
    if archive.table is not None:
        table = archive.table_key
        if stored is None or stored["table"] != table:
            stored = {"table": table, "auc": _cross_validate(archive, n_jobs, marked)}
            with suppress(StoreError):
                shelf[name] = stored
    return stored_predictability(stored)


def stored_predictability(stored: dict[str, list[float]] | None) -> Predictability | None:
    if not stored or not stored["auc"]:
        return None
    auc, low, high = stored["auc"]
    return Predictability(auc, (low, high))


def _cross_validate(archive: Archive, n_jobs: int, marked: Array) -> list[float] | None:
    from sklearn.ensemble import RandomForestClassifier

    record = archive.record
    tested = np.flatnonzero(record.folds.times_tested)
    groups = record.rows.take(tested).groups
    rows = Rows(marked[tested].astype(np.intp), np.array([0, 1]), positive=1, groups=groups)
    try:
        folds = draw_folds(rows, _FOLDS, _REPEATS, record.seed)
        evaluator = Evaluator(resolve_metric("roc_auc", rows), rows, folds)
    except FoldwiseError:
        return None  # Too few outliers, or groups of them, for each fold to have one.
    share = min(1.0, _MOST_ROWS_A_TREE / len(rows))
    forest = Recipe(RandomForestClassifier(50, min_samples_leaf=5, max_samples=share))
    table = _as_numbers(take_rows(archive.table, tested))
    fitter = Fitter(table, rows, seed=record.seed, n_jobs=n_jobs)
    with closing(fitter.run({0: forest}, folds, {0: range(len(folds))}, progress=False)) as run:
        results = dict(run)
    parts = [results[fold][0] for fold in sorted(results)]
    if any(isinstance(part, Failure) for part in parts):
        return None
    predictions = Predictions.concatenate([part for part in parts if isinstance(part, Predictions)])
    design = evaluator.design
    evidence = evaluator.evidence(predictions)
    return [evidence.score, *score_interval(design, evidence)]


def _as_numbers(table: Table) -> Table:
    """Ranks and codes, which is all that a tree needs, whatever the columns hold."""
    if sparse.issparse(table):
        return table
    columns = (column for _, column in to_pandas(table).items())
    sortable = (c.astype(str) if c.dtype == object else c for c in columns)
    return np.column_stack([pd.factorize(c, sort=True)[0].astype(np.float32) for c in sortable])
