"""Which trials are fitted on which folds.

Every setting gets the first folds, about a third of them get the rest of the first repeat, and
the most useful of those get the other repeats. The shares were chosen with the search benchmark.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from foldwise.engine.evaluator import with_implied_time
from foldwise.engine.masks import Ignore
from foldwise.engine.race import run_race
from foldwise.engine.scoring import View
from foldwise.engine.search.job import Job, Series, keys_of
from foldwise.engine.search.ranking import Ranking
from foldwise.engine.session import Session
from foldwise.store.records import Trial

_SCREENED_SHARE_OF_ROWS = 0.35
_SURVIVING_SHARE = 0.3
_FEWEST_SURVIVORS, _MOST_SURVIVORS = 6, 40
_FINALISTS = 10


class Schedule:
    """Fits the trials of one or more searches, which compete for the folds."""

    def __init__(self, session: Session, jobs: Sequence[Job], view: View, ignore: Ignore) -> None:
        self._session, self._jobs, self._view = session, jobs, view
        self._ranking = Ranking(session, view, ignore)
        self._n_finalists = _FINALISTS + len(jobs) - 1
        setup, folds = session.setup, session.setup.folds
        self._all_folds, self._per_repeat = len(folds), setup.folds_in(1)
        self._first_stage = folds.count_covering(_SCREENED_SHARE_OF_ROWS * folds.n_rows)
        self._second_stage = self._per_repeat
        # Early forward folds would favour the most cautious settings. With random splits, no rows
        # are free of the choice of what to drop, and a blend could not be scored.
        if folds.first_part_of_row is None or with_implied_time(setup.rows, folds).time is not None:
            self._first_stage = self._second_stage = self._all_folds
        self.reached: dict[str, int] = {}
        """The number of first folds that each key has."""

    def run_all_folds(self) -> int:
        """Drop nothing. Like `run`, it returns the number of folds that finished trials have."""
        self._fit(keys_of(self._draw_all()), self._all_folds)
        return self._all_folds

    def run(self) -> int:
        is_grid = all(job.is_whole_grid for job in self._jobs)
        n_folds = self._second_stage if is_grid else self._first_stage
        self._fit(keys_of(self._draw_all()), n_folds)
        ranked = self._ranking.rank(self._drawn, n_folds)
        if not is_grid:
            self._advance(ranked, self._second_stage, self._count_survivors())
            ranked = self._rank_survivors(ranked)
        self._advance(ranked, self._all_folds, self._n_finalists)
        if is_grid:
            self._race()
        return self._all_folds

    def marked(self, trials: Sequence[Trial], n_folds: int) -> list[Trial]:
        """The trials with how each ended, if the finished ones have so many folds."""
        finished = {key for key, has in self.reached.items() if has >= n_folds}
        kept = [each for each in self._drawn if finished.intersection(each.keys)]
        reasons = self._ranking.parts_that_kept(kept)

        def mark(trial: Trial) -> Trial:
            if failure := self._session.runner.failures.get(trial.key):
                return replace(trial, failure=str(failure))
            if trial.key not in finished:
                return replace(trial, dropped_after=self.reached.get(trial.key, 0))
            parts = {*trial.kept_because_of, *reasons.get(trial.key, ())}
            return replace(trial, kept_because_of=sorted(parts))

        return list(map(mark, trials))

    def _rank_survivors(self, ranked: Sequence[Series]) -> list[Series]:
        """Those that have the first repeat, and then the others in case these fail."""
        survivors = self._having(ranked, self._second_stage)
        if self._second_stage < self._all_folds and len(survivors) > self._n_finalists:
            survivors = self._ranking.rank(survivors, self._second_stage, afresh=False)
        return list(dict.fromkeys([*survivors, *ranked]))

    def _advance(self, ranked: Sequence[Series], n_folds: int, count: int) -> None:
        """Give so many folds to the first `count` that do not fail."""
        waiting, done = list(ranked), list[Series]()
        while batch := self._affordable(waiting[: count - len(done)], n_folds, done):
            self._fit(keys_of(batch), n_folds)
            done += self._having(batch, n_folds)
            del waiting[: len(batch)]

    def _affordable(self, wanted: list[Series], n_folds: int, done: list[Series]) -> list[Series]:
        return wanted

    def _race(self) -> None:
        """A grid is expected to give its best setting, so only those clearly out are dropped."""
        session, keys = self._session, keys_of(self._drawn)
        if waiting := [key for key in keys if self.reached[key] < self._all_folds]:
            mask = self._ranking.ignored_rows(self._drawn, self._second_stage)
            view = session.scoring.view(self._view.metric, mask) if mask.any() else self._view
            stopped = run_race(session, view, keys)
            for key in waiting:
                self.reached[key] = max(self.reached[key], self._per_repeat * stopped.get(key, 0))
            self._fit([key for key in waiting if key not in stopped], self._all_folds)

    def _count_survivors(self) -> int:
        count = math.ceil(_SURVIVING_SHARE * len(self._drawn))
        fewest = _FEWEST_SURVIVORS + len(self._jobs) - 1
        return min(max(count, fewest), _MOST_SURVIVORS, len(self._drawn))

    def _draw_all(self) -> list[Series]:
        return [each for job in self._jobs for each in self._draw(job)]

    def _draw(self, job: Job, count: float = math.inf) -> list[Series]:
        drawn = job.draw(count)
        for key in (key for each in drawn for key in each.keys if key not in self.reached):
            job.failures.pop(key, None)  # The cause may be gone, so it gets another try.
        return drawn

    def _fit(self, keys: list[str], n_folds: int) -> None:
        self._session.runner.fill(keys, n_folds)
        self.reached |= {key: max(self.reached.get(key, 0), n_folds) for key in keys}

    def _having(self, series: Iterable[Series], n_folds: int) -> list[Series]:
        return [each for each in series if each.working_keys and self._folds_of(each) >= n_folds]

    def _folds_of(self, series: Series) -> int:
        return min((self.reached.get(key, 0) for key in series.working_keys), default=0)

    @property
    def _drawn(self) -> list[Series]:
        return [each for job in self._jobs for each in job.series]
