"""Which trials deserve more folds."""

from collections.abc import Sequence

import numpy as np

from foldwise.data.rows import Array
from foldwise.engine.learned_blends import WeightLearner, can_be_blended, counted_slots
from foldwise.engine.masks import Ignore, smallest_losses_of, worst_rows
from foldwise.engine.scoring import View
from foldwise.engine.session import Session
from foldwise.metrics import pooled_scorer


def first_fold_scores(
    session: Session, view: View, ignore: Array | None, keys: Sequence[str], n_folds: int
) -> Array:
    """Each one's score on its first folds taken together; minus infinity if it has none."""
    folds = session.setup.folds.first(n_folds)
    slots = counted_slots(session, folds, ignore)
    if not len(slots):
        return np.full(len(keys), -np.inf)
    scorer = pooled_scorer(view.metric, session.setup.rows, folds.tested[slots], session.table)
    predictions = (session.store.predictions(key, range(n_folds))[slots] for key in keys)
    return np.array([scorer.mean_or_worst(each) for each in predictions])


def most_useful_first(
    session: Session, view: View, ignore: Ignore, series: Sequence[Sequence[str]], n_folds: int
) -> list[int]:
    """The places of the series: the best, then those that a blend uses, then the rest by score."""
    keys = [key for each in series for key in each]
    folds = session.setup.folds.first(n_folds)
    if isinstance(ignore, float):
        predictions = (session.store.predictions(key, range(n_folds)) for key in keys)
        ignore = worst_rows(smallest_losses_of(session.setup.rows, folds, predictions), ignore)
    scores, weights = first_fold_scores(session, view, ignore, keys, n_folds), np.zeros(len(keys))
    is_undefined = not np.isfinite(scores).any()  # As AUC is on folds of one class.
    pool = [
        place
        for place, key in enumerate(keys)
        if (is_undefined or np.isfinite(scores[place])) and can_be_blended(session, key)
    ]
    if pool:
        learner = WeightLearner(session, view, folds, [keys[place] for place in pool], ignore)
        weights[pool] = learner.weights()
    starts = np.cumsum([0, *map(len, series)])[:-1]
    best, used = np.maximum.reduceat(scores, starts), np.add.reduceat(weights, starts)
    if not is_undefined:
        used[best.argmax()] = np.inf
    return np.lexsort((-best, -used)).tolist()
