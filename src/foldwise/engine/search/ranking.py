"""Which trials deserve more folds."""

from collections.abc import Sequence
from itertools import chain, takewhile, zip_longest

import numpy as np

from foldwise.data.rows import Array
from foldwise.engine.learned_blends import WeightLearner, can_be_blended, counted_slots
from foldwise.engine.masks import Ignore, smallest_losses_of, worst_rows
from foldwise.engine.scoring import View
from foldwise.engine.search.job import Series, keys_of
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


class Ranking:
    """Puts series in order, and notes which rows each place rests on.

    A blend of the trials that were kept would look too good on the rows that kept them. So the
    series are also ranked without each part of the first repeat, and the leaders of every such
    order are kept. On a part's rows, the blend is then scored with that order's leaders alone.
    """

    def __init__(self, session: Session, view: View, ignore: Ignore) -> None:
        self._session, self._view, self._ignore = session, view, ignore
        self._orders_without: dict[int, list[Series]] = {}

    def rank(self, series: Sequence[Series], n_folds: int, afresh: bool = True) -> list[Series]:
        """By the first folds. Without `afresh`, these are the survivors of the previous call."""
        series = [each for each in series if each.working_keys]
        if len(series) < 2:
            return series
        folds, ignore = self._session.setup.folds, self.ignored_rows(series, n_folds)
        earlier, self._orders_without = {} if afresh else self._orders_without, {}
        if (part_of_row := folds.first_part_of_row) is not None:
            for part in np.unique(part_of_row[folds.first(n_folds).tested]).tolist():
                free = self._leaders(earlier[part], series) if part in earlier else series
                without = ignore | (part_of_row == part)
                self._orders_without[part] = self._most_useful_first(free, n_folds, without)
        overall = self._most_useful_first(series, n_folds, ignore)
        of_each_job = {
            each.job: each for each in reversed(overall)
        }.values()  # Each needs a result.
        in_turn = chain.from_iterable(zip_longest(overall, *self._orders_without.values()))
        leaders = (each for each in overall if each in of_each_job)
        return list(dict.fromkeys(filter(None, chain(leaders, in_turn))))

    def parts_that_kept(self, finished: Sequence[Series]) -> dict[str, list[int]]:
        """For each finished key, the parts without whose rows it might have been dropped."""
        leaders = {
            p: set(self._leaders(order, finished)) for p, order in self._orders_without.items()
        }
        return {
            key: [part for part in leaders if each not in leaders[part]]
            for each in finished
            for key in each.keys
        }

    def _leaders(self, order: Sequence[Series], kept: Sequence[Series]) -> list[Series]:
        """The order as far as all were kept. Failing does not depend on a score."""
        is_kept = set(kept).__contains__
        return list(takewhile(is_kept, (each for each in order if each.working_keys)))

    def _most_useful_first(
        self, series: Sequence[Series], n_folds: int, ignore: Array
    ) -> list[Series]:
        """The best, then those that a blend uses, then the rest by score."""
        if len(series) < 2:
            return list(series)
        session, by_series = self._session, [each.working_keys for each in series]
        keys = list(chain(*by_series))
        scores = first_fold_scores(session, self._view, ignore, keys, n_folds)
        is_undefined = not np.isfinite(scores).any()  # As AUC is on rows of one class.
        usable = np.flatnonzero(np.isfinite(scores) | is_undefined).tolist()
        weights = np.zeros(len(keys))
        if pool := [place for place in usable if can_be_blended(session, keys[place], n_folds)]:
            folds, members = session.setup.folds.first(n_folds), [keys[place] for place in pool]
            weights[pool] = WeightLearner(session, self._view, folds, members, ignore).weights()
        starts = np.cumsum([0, *map(len, by_series)])[:-1]
        best, used = np.maximum.reduceat(scores, starts), np.add.reduceat(weights, starts)
        if not is_undefined:
            used[best.argmax()] = np.inf
        return [series[place] for place in np.lexsort((-best, -used))]

    def ignored_rows(self, series: Sequence[Series], n_folds: int) -> Array:
        setup, ignore = self._session.setup, self._ignore
        if isinstance(ignore, np.ndarray):
            return ignore
        if ignore is None:
            return np.zeros(len(setup.rows), dtype=bool)
        keys = keys_of(series)
        predictions = (self._session.store.predictions(key, range(n_folds)) for key in keys)
        losses = smallest_losses_of(setup.rows, setup.folds.first(n_folds), predictions)
        return worst_rows(losses, ignore)
