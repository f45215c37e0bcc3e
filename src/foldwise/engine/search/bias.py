"""How much of a search's score is due to picking among its trials."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.engine.evaluator import Evaluator
from foldwise.engine.scoring import View
from foldwise.engine.session import Session
from foldwise.inference import Family
from foldwise.store.records import Candidate, SweepRecord


def expected_score(session: Session, view: View, record: SweepRecord, final: Candidate) -> float:
    """The score of one of the search's trials, corrected for selection bias.

    A learned blend is scored without the rows that chose it, and needs no correction.
    """
    bias = 0.0 if final.origin.learned_from else _selection_bias(session, view, record)
    return float(view.scores(final).mean()) - bias


def _selection_bias(session: Session, view: View, record: SweepRecord) -> float:
    """Of the best trial. The finished trials are the lucky ones, so they alone would hide it.

    All trials have the first folds, and the bias there shrinks with the root of the rows.
    """
    folds, n_folds = session.setup.folds, session.setup.folds_in(view.repeats)
    finished = [trial.key for trial in record.trials if trial.is_finished]
    n_early, keys = early_folds(session, record)
    if not n_early:
        return _bias(session, view, finished, n_folds)
    rows_seen = [len(np.unique(folds.first(count).tested)) for count in (n_early, n_folds)]
    among_all = _bias(session, view, keys, n_early) * (rows_seen[0] / rows_seen[1]) ** 0.5
    return max(among_all, _bias(session, view, finished, n_folds))


def early_folds(session: Session, record: SweepRecord) -> tuple[int, list[str]]:
    """The number of folds that nearly all dropped trials had, and the keys that have them."""
    dropped = sorted(filter(None, (trial.dropped_after for trial in record.trials)))
    count = dropped[len(dropped) // 4] if dropped else 0  # A budget may have cut a few short.
    working = (trial.key for trial in record.trials if count and not trial.failure)
    return count, [key for key in working if session.store.stored_folds(key) >= set(range(count))]


def _bias(session: Session, view: View, keys: Sequence[str], n_folds: int) -> float:
    setup, evidence = session.setup, []
    is_whole = n_folds == setup.folds_in(view.repeats)
    try:
        first = setup.folds.first(n_folds)
        evaluator = (
            view.evaluator
            if is_whole
            else Evaluator(view.metric, setup.rows, first, view.ignore, session.table)
        )
    except FoldwiseError:
        return 0.0
    for key in dict.fromkeys(keys):
        predictions = session.store.predictions(key, range(n_folds))
        with suppress(FoldwiseError):
            if view.metric.formula or evaluator.pooled:
                evidence.append(evaluator.evidence(predictions))
            else:  # The influence of rows would take hundreds of calls of the scorer.
                evidence.append(evaluator.design.evidence(evaluator.scores(predictions), None))
    if not evidence:
        return 0.0
    best = max(range(len(evidence)), key=lambda place: evidence[place].score)
    return evidence[best].score - Family(evaluator.design, evidence).expected_score(best)
