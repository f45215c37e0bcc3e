"""`cv_results_`, in the layout of scikit-learn's searches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from scipy.stats import rankdata

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array
from foldwise.engine.evaluator import Evaluator
from foldwise.engine.scoring import View
from foldwise.engine.search.run import Searched
from foldwise.engine.session import Session
from foldwise.engine.variants import Setting
from foldwise.metrics import Scorer
from foldwise.store.records import Trial

_NEARLY_TIED = 1e-12


def cv_results(
    session: Session, found: Searched, views: Mapping[str, View], error_score: float
) -> dict[str, Any]:
    """A dropped trial has scores only on its folds, and no mean. Only finished trials rank."""
    trials, start = found.record.trials, perf_counter()
    scores = {name: _fold_scores(session, view, trials) for name, view in views.items()}
    n_scores = sum(np.isfinite(each).sum() for each in scores.values()) / len(scores)
    seconds = [list(session.runner.seconds.get(e.key, {}).values()) or [np.nan] for e in trials]
    results: dict[str, Any] = {
        "mean_fit_time": np.array(list(map(np.mean, seconds))),
        "std_fit_time": np.array(list(map(np.std, seconds))),
        "mean_score_time": np.full(len(trials), (perf_counter() - start) / max(n_scores, 1)),
        "std_score_time": np.zeros(len(trials)),
        **_parameter_columns(found.settings),
        "params": found.settings,
    }
    has_failed = np.array([trial.failure is not None for trial in trials])
    for name, table in scores.items():
        means = np.nan_to_num(np.average(table, axis=1), nan=-np.inf)
        table[has_failed] = error_score
        results |= _score_columns(f"test_{name}", table)
        results[f"rank_test_{name}"] = rankdata(-means, method="min").astype(np.int32)
    return results


def _score_columns(suffix: str, table: Array) -> dict[str, Array]:
    """From a table with a row for each trial and a column for each fold."""
    splits = {f"split{fold}_{suffix}": column for fold, column in enumerate(table.T)}
    return splits | {
        f"mean_{suffix}": np.average(table, axis=1),
        f"std_{suffix}": table.std(axis=1),
    }


def _fold_scores(session: Session, view: View, trials: Sequence[Trial]) -> Array:
    """NaN where a trial has no score."""
    evaluator, n_folds = view.evaluator, session.setup.folds_in(view.repeats)
    table = np.full((len(trials), len(evaluator.folds)), np.nan)
    scorers: dict[int, Callable[..., Array]] = {n_folds: evaluator.scores}

    errors: list[FoldwiseError] = []

    def fill(row: Array, key: str, count: int, score: Callable[..., Array]) -> None:
        try:
            row[:count] = score(session.store.predictions(key, range(count)))
        except FoldwiseError as error:
            row[:] = np.nan
            errors.append(error)

    for row, trial in zip(table, trials, strict=True):
        count = n_folds if trial.is_finished else min(trial.dropped_after or 0, n_folds - 1)
        if count and count not in scorers and not evaluator.pooled:
            folds = session.setup.folds.first(count)
            scorers[count] = Scorer(
                view.metric, session.setup.rows, folds, table=session.table
            ).scores
        if count in scorers:
            fill(row, trial.key, count, scorers[count])
    if errors and np.isnan(table.mean(axis=1)).all():
        raise errors[0]
    if view.metric.hits_among and view.metric.formula and view.metric.scorer:
        # Counts of hits often tie, and the last digit then decides, so it must be scikit-learn's.
        metric, folds = replace(view.metric, formula=None), session.setup.folds
        exact = Evaluator(metric, session.setup.rows, folds.first_repeats(view.repeats))
        for place in _nearly_tied(table.mean(axis=1)):
            fill(table[place], trials[place].key, n_folds, exact.scores)
    return table


def _nearly_tied(means: Array) -> Array:
    order = np.argsort(means)
    is_close = np.diff(means[order]) < _NEARLY_TIED
    return np.union1d(order[:-1][is_close], order[1:][is_close])


def _parameter_columns(settings: Sequence[Setting]) -> dict[str, np.ma.MaskedArray]:
    """Masked where a setting does not have the parameter."""
    columns = {}
    for name in dict.fromkeys(name for setting in settings for name in setting):
        present = {place: each[name] for place, each in enumerate(settings) if name in each}
        is_numeric = all(isinstance(value, int | float) for value in present.values())
        dtype = np.array(list(present.values())).dtype if is_numeric else object
        column = columns[f"param_{name}"] = np.ma.masked_all(len(settings), dtype)
        for place, value in present.items():
            column[place] = value
    return columns
