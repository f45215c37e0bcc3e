"""Can the features tell which rows are outliers?"""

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
    stored = session.store.predictability.get(digest_of(marked))
    if session.table is not None and (not stored or stored.table != session.scoring.table_key):
        stored = PredictabilityRecord(session.scoring.table_key, _cross_validate(session, marked))
        with suppress(StoreError):
            session.store.predictability[digest_of(marked)] = stored
    return stored.auc if stored else None


def stored_predictability(session: Session, marked: Array) -> list[float] | None:
    stored = session.store.predictability.get(digest_of(marked))
    return stored.auc if stored else None


def _cross_validate(session: Session, marked: Array) -> list[float] | None:
    from sklearn.ensemble import RandomForestClassifier

    setup = session.setup
    tested = np.flatnonzero(setup.folds.times_tested)
    groups = setup.rows.take(tested).groups
    rows = Rows(marked[tested].astype(np.intp), np.array([0, 1]), positive=1, groups=groups)
    try:
        folds = draw_folds(rows, _FOLDS, _REPEATS, setup.seed)
        evaluator = Evaluator(resolve_metric("roc_auc", rows), rows, folds)
    except FoldwiseError:
        return None  # Too few outliers, or groups of them, for each fold to have one.
    share = min(1.0, _MOST_ROWS_PER_TREE / len(rows))
    forest = Recipe(RandomForestClassifier(50, min_samples_leaf=5, max_samples=share))
    table = _as_numbers(take_rows(session.table, tested))
    fitter = Fitter(table, rows, seed=setup.seed, n_jobs=session.runner.options.n_jobs)
    results = dict(fitter.run({0: forest}, folds, {0: range(len(folds))}, progress=False))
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
