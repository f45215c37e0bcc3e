"""Can the features tell some rows from the others, such as outliers or new rows?"""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.digests import digest_of
from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.predictions import Failure, Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.splitting import draw_folds
from foldwise.data.table import Table, take_rows, to_pandas
from foldwise.engine.evaluator import Evaluator
from foldwise.engine.session import Session
from foldwise.fitting import Fitter, Recipe
from foldwise.inference import score_interval
from foldwise.metrics import resolve_metric
from foldwise.store.records import PredictabilityRecord

_FOLDS, _REPEATS = 5, 2
_MOST_ROWS_PER_TREE = 5_000


def measure_predictability(session: Session, marked: Array) -> list[float] | None:
    """The AUC and its bounds. It takes a few small fits, unless it is stored for these features."""
    name = digest_of(marked)
    stored = session.store.predictability.get(name)
    if session.table is not None and (not stored or stored.table != session.scoring.table_key):
        tested = np.flatnonzero(session.setup.folds.times_tested)
        table, groups = take_rows(session.table, tested), session.setup.rows.take(tested).groups
        auc = cross_validated_auc(session, _as_numbers(table), marked[tested], _REPEATS, groups)
        stored = PredictabilityRecord(session.scoring.table_key, auc)
        with suppress(StoreError):
            session.store.predictability[name] = stored
    return stored.auc if stored else None


def stored_predictability(session: Session, marked: Array) -> list[float] | None:
    stored = session.store.predictability.get(digest_of(marked))
    return stored.auc if stored else None


def cross_validated_auc(
    session: Session, table: Table, marked: Array, repeats: int, groups: Array | None = None
) -> list[float] | None:
    """That of a small forest for the marked rows of a table of numbers, and its bounds."""
    from sklearn.ensemble import RandomForestClassifier

    seed = session.setup.seed
    rows = Rows(marked.astype(np.intp), np.array([0, 1]), positive=1, groups=groups)
    try:
        folds = draw_folds(rows, _FOLDS, repeats, seed)
        evaluator = Evaluator(resolve_metric("roc_auc", rows), rows, folds)
    except FoldwiseError:
        return None  # Too few marked rows, or groups of them, for each fold to have one.
    share = min(1.0, _MOST_ROWS_PER_TREE / len(rows))
    forest = Recipe(RandomForestClassifier(50, min_samples_leaf=5, max_samples=share))
    fitter = Fitter(table, rows, seed=seed, n_jobs=session.runner.options.n_jobs)
    results = dict(fitter.run({0: forest}, folds, {0: range(len(folds))}, progress=False))
    parts = [results[fold][0] for fold in sorted(results)]
    if any(isinstance(part, Failure) for part in parts):
        return None
    predictions = Predictions.concatenate([part for part in parts if isinstance(part, Predictions)])
    evidence = evaluator.evidence(predictions)
    return [evidence.score, *score_interval(evaluator.design, evidence)]


def _as_numbers(table: Table) -> Table:
    """Ranks and codes, which is all that a tree needs, whatever the columns hold."""
    if sparse.issparse(table):
        return table
    columns = (column for _, column in to_pandas(table).items())
    sortable = (c.astype(str) if c.dtype == object else c for c in columns)
    return np.column_stack([pd.factorize(c, sort=True)[0].astype(np.float32) for c in sortable])
