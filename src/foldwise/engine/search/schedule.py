"""Which trials are fitted on which folds, and when.

Every setting gets the first folds, about a third of them get the rest of the first repeat, and
the most useful of those get the other repeats. The shares were chosen with the search benchmark.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from time import monotonic

from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.engine.evaluator import with_implied_time
from foldwise.engine.masks import Ignore
from foldwise.engine.race import run_race
from foldwise.engine.scoring import View
from foldwise.engine.search.budget import Budget, Costs
from foldwise.engine.search.job import Job, Series
from foldwise.engine.search.ranking import Ranking
from foldwise.engine.session import Session
from foldwise.store.records import Trial

_SCREENED_SHARE_OF_ROWS = 0.35
_SURVIVING_SHARE = 0.3
_FEWEST_SURVIVORS, _MOST_SURVIVORS = 6, 40
_FINALISTS = 10
_MOST_FOR_REPEATS = 0.4
"""Of a budget. More settings improve the final model more than further repeats do."""
_MOST_FAILURES_AT_THE_START = 20


class Schedule:
    """Fits the trials of one or more searches, which compete for the folds and the budget."""

    def __init__(
        self, session: Session, jobs: Sequence[Job], view: View, ignore: Ignore, budget: Budget
    ) -> None:
        self._session, self._jobs, self._view = session, jobs, view
        self._ranking, self._n_finalists = (
            Ranking(session, view, ignore),
            _FINALISTS + len(jobs) - 1,
        )
        self._budget, self._costs = budget, Costs(session.runner)
        self._failures, folds = session.runner.failures, session.setup.folds
        self._per_repeat = session.setup.folds_in(1)
        self._is_careful = not budget.is_limited and all(job.is_whole_grid for job in jobs)
        # Early forward folds train on few rows, and would favour the most cautious settings.
        is_forward = with_implied_time(session.setup.rows, folds).time is not None
        # A repeat of random splits is a single fold, so there several make up one pass.
        one_pass = folds.count_covering(folds.n_rows)
        self._first_pass = len(folds) if is_forward else self._in_whole_repeats(one_pass)
        self._screening = folds.count_covering(_SCREENED_SHARE_OF_ROWS * folds.n_rows)
        if is_forward or self._is_careful:
            self._screening = self._first_pass
        self.reached: dict[str, int] = {}
        """The number of first folds that each key has."""

    def run_all_folds(self) -> int:
        """Drop nothing. Like `run`, it returns the number of folds that finished trials have."""
        n_folds = len(self._session.setup.folds)
        self._fit([each for job in self._jobs for each in self._draw(job)], n_folds)
        return n_folds

    def run(self) -> int:
        ranked = self._search_within_budget() if self._budget.is_limited else self._search()
        survivors = self._having(ranked, self._first_pass)
        others = [each for each in ranked if each not in survivors]
        has_more_repeats = self._first_pass < len(self._session.setup.folds)
        if has_more_repeats and len(survivors) > self._n_finalists and not self._is_careful:
            survivors = self._ranking.rank(survivors, self._first_pass, afresh=False)
        n_folds = self.extend([*survivors, *others], self._first_pass)
        if self._is_careful:
            self._race()
        return n_folds

    def marked(self, trials: Sequence[Trial], n_folds: int) -> list[Trial]:
        """The trials with how each ended, if the finished ones have so many folds."""
        finished = [
            e for e in self._drawn if any(self.reached.get(k, 0) >= n_folds for k in e.keys)
        ]
        unfair = self._ranking.unfair_parts(finished)

        def mark(trial: Trial) -> Trial:
            if failure := self._failures.get(trial.key):
                return replace(trial, failure=str(failure))
            if (has := self.reached.get(trial.key, 0)) < n_folds:
                return replace(trial, dropped_after=has)
            return replace(trial, kept_because_of=unfair.get(trial.key, trial.kept_because_of))

        return list(map(mark, trials))

    def extend(self, ranked: Sequence[Series], n_folds: int) -> int:
        """Take the first few from `n_folds` to as many whole repeats as there is time for."""
        count, total = self._n_finalists, len(self._session.setup.folds)
        if not self._budget.is_limited:
            self._advance(ranked, total, count)
            return total
        finalists = self._having(ranked, n_folds)[:count]
        while n_folds < total:
            stored = min(map(self._stored_folds, self._keys(finalists)), default=0)
            has_next = stored >= n_folds + self._per_repeat
            cost = self._costs.per_fold(finalists) * self._per_repeat
            if not has_next and cost > self._time_for(finalists):
                break
            self._fit(finalists, n_folds + self._per_repeat, self._budget.deadline)
            working = [each for each in finalists if each.working_keys]
            if not working or self._having(working, n_folds + self._per_repeat) != working:
                break
            n_folds += self._per_repeat
        return n_folds

    def _search(self) -> list[Series]:
        drawn = [each for job in self._jobs for each in self._draw(job)]
        self._fit(drawn, self._screening)
        ranked = self._ranking.rank(drawn, self._screening)
        self._advance(ranked, self._first_pass, self._count_survivors())
        return ranked

    def _search_within_budget(self) -> list[Series]:
        """Estimates can be too high, so any time that is left goes into another round."""
        self._finish_one_trial()
        while True:
            n_drawn = len(self._drawn)
            while job := self._next_job():
                self._screen(job)
            ranked = self._ranking.rank(self._having(self._drawn, self._screening), self._screening)
            has_all = all(job.is_exhausted and job.is_whole_grid for job in self._jobs)
            self._advance(ranked, self._first_pass, len(ranked) if has_all else None)
            if len(self._drawn) == n_drawn or not self._next_job():
                return ranked

    def _finish_one_trial(self) -> None:
        """First of all, so that there is a result whenever the time runs out."""
        job, deadline = self._jobs[0], self._budget.deadline
        while len(job.series) < _MOST_FAILURES_AT_THE_START and (drawn := self._draw(job, 1)):
            self._fit(drawn, self._first_pass, deadline)
            if self._having(drawn, self._first_pass):
                return
            if self._keys(drawn) or monotonic() > deadline:
                raise self._too_little_time(drawn)
        job.is_exhausted = True

    def _too_little_time(self, first: list[Series]) -> FoldwiseError:
        template = (
            "{time_budget} is {given:g} seconds, which ran out before one trial had finished. One "
            "takes about {needed:.2g} seconds here. Give several times that, or fewer folds."
        )
        needed = self._costs.per_fold(first) * self._first_pass
        return FoldwiseError(message(template, given=self._budget.seconds, needed=needed))

    def _next_job(self) -> Job | None:
        """The one that is furthest behind its share, if there is time for another setting."""
        waiting = [job for job in self._jobs if not job.is_exhausted]
        job = min(waiting, key=lambda job: job.seconds / job.request.time_share, default=None)
        return job if job and self._time_to_screen() > self._cost_of_screening(job) else None

    def _screen(self, job: Job) -> None:
        """Batches grow while the estimates are rough, and shrink as the time runs out."""
        share = job.request.time_share / sum(each.request.time_share for each in self._jobs)
        affordable = share * self._time_to_screen() / 2 / (self._cost_of_screening(job) or 1e-9)
        start = monotonic()
        drawn = self._draw(job, max(1, min(int(affordable), 2 * len(job.series))))
        self._fit(drawn, self._screening, self._budget.deadline)
        job.seconds += monotonic() - start

    def _cost_of_screening(self, job: Job) -> float:
        return self._costs.per_fold(job.series) / max(1, len(job.series)) * self._screening

    def _time_to_screen(self) -> float:
        """What is left once the survivors, who are still unknown, have had their folds."""
        drawn, count = self._drawn, self._count_survivors()
        typical = self._costs.per_fold(drawn) / max(1, len(drawn))
        due = max(count - len(self._having(drawn, self._first_pass)), 1)
        first_pass = due * typical * (self._first_pass - self._screening)
        for_repeats = self._time_for_repeats(min(count, self._n_finalists) * typical)
        return self._time_for(drawn) - first_pass - for_repeats

    def _time_for_repeats(self, per_fold: float) -> float:
        one = per_fold * self._per_repeat
        missing = (len(self._session.setup.folds) - self._first_pass) // self._per_repeat
        allowed = _MOST_FOR_REPEATS * (self._budget.seconds or 0)
        return one * min(missing, allowed // one) if one else 0.0

    def _time_for(self, likely_members: list[Series]) -> float:
        final = self._costs.of_final_fits(likely_members) * self._budget.covers_final_fits
        return self._budget.left - final

    def _advance(self, ranked: Sequence[Series], n_folds: int, count: int | None) -> None:
        """Give the first `count` that do not fail so many folds, as far as the time allows."""
        wanted, waiting = count or self._count_survivors(), list(ranked)
        done: list[Series] = []
        while batch := self._affordable(waiting[: wanted - len(done)], n_folds, done):
            self._fit(batch, n_folds, self._budget.deadline)
            done += self._having(batch, n_folds)
            del waiting[: len(batch)]

    def _affordable(self, wanted: list[Series], n_folds: int, done: list[Series]) -> list[Series]:
        if not self._budget.is_limited:
            return wanted
        likely = [*done, *wanted][: self._n_finalists]
        left = self._time_for(likely) - self._time_for_repeats(self._costs.per_fold(likely))
        for place, each in enumerate(wanted):
            has = min((self.reached.get(key, 0) for key in each.working_keys), default=n_folds)
            left -= self._costs.per_fold([each]) * (n_folds - has)
            if left < 0 and has < n_folds:
                return wanted[:place]
        return wanted

    def _race(self) -> None:
        """A grid is expected to give its best setting, so only those clearly out are dropped."""
        setup, keys = self._session.setup, self._keys(self._drawn)
        waiting = [key for key in keys if self.reached[key] < len(setup.folds)]
        if not waiting:
            return
        stopped = run_race(self._session, self._view, keys)
        for key in waiting:
            self.reached[key] = max(self.reached[key], setup.folds_in(stopped.get(key, 0)))
        self._fit_keys([key for key in waiting if key not in stopped], len(setup.folds))

    def _count_survivors(self) -> int:
        count = math.ceil(_SURVIVING_SHARE * len(self._drawn))
        fewest = _FEWEST_SURVIVORS + len(self._jobs) - 1
        return min(max(count, fewest), _MOST_SURVIVORS, len(self._drawn))

    def _draw(self, job: Job, count: float = math.inf) -> list[Series]:
        drawn = job.draw(count)
        for key in (key for each in drawn for key in each.keys if key not in self.reached):
            self._failures.pop(key, None)  # The cause may be gone, so it gets another try.
        return drawn

    def _fit(self, series: Sequence[Series], n_folds: int, deadline: float = math.inf) -> None:
        self._fit_keys(self._keys(series), n_folds, deadline)

    def _fit_keys(self, keys: list[str], n_folds: int, deadline: float = math.inf) -> None:
        with self._costs.measuring(keys):
            self._session.runner.fill(keys, n_folds, deadline)
        for key in keys:
            has = min(n_folds, self._stored_folds(key)) if monotonic() > deadline else n_folds
            self.reached[key] = max(self.reached.get(key, 0), has)

    def _stored_folds(self, key: str) -> int:
        stored = self._session.store.stored_folds(key)
        return next(fold for fold in range(len(stored) + 1) if fold not in stored)

    def _having(self, series: Iterable[Series], n_folds: int) -> list[Series]:
        def has_them(keys: list[str]) -> bool:
            return bool(keys) and all(self.reached.get(key, 0) >= n_folds for key in keys)

        return [each for each in series if has_them(each.working_keys)]

    def _keys(self, series: Iterable[Series]) -> list[str]:
        return list(dict.fromkeys(key for each in series for key in each.working_keys))

    def _in_whole_repeats(self, n_folds: int) -> int:
        return math.ceil(n_folds / self._per_repeat) * self._per_repeat

    @property
    def _drawn(self) -> list[Series]:
        return [each for job in self._jobs for each in job.series]
