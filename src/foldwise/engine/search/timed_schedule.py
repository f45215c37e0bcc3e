"""The same stages, with as many settings as a time budget allows."""

import math
from collections.abc import Sequence

from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.engine.clock import monotonic
from foldwise.engine.masks import Ignore
from foldwise.engine.scoring import View
from foldwise.engine.search.budget import Budget, Costs
from foldwise.engine.search.job import Job, Series, keys_of
from foldwise.engine.search.schedule import Schedule
from foldwise.engine.session import Session

_MOST_FOR_REPEATS = 0.4
"""Of a budget. More settings improve the final model more than further repeats do."""
_FEWEST_FOR_A_REPEAT = 0.7
"""As a share of the finalists."""
_MOST_FAILURES_AT_THE_START = 300


class TimedSchedule(Schedule):
    def __init__(
        self, session: Session, jobs: Sequence[Job], view: View, ignore: Ignore, budget: Budget
    ) -> None:
        super().__init__(session, jobs, view, ignore)
        self._budget, self._costs = budget, Costs(session, view)

    def run(self) -> int:
        """Estimates can be too high, so any time that is left goes into another round."""
        self._finish_one_trial()
        while True:
            n_drawn = len(self._drawn)
            while job := self._next_job():
                self._screen(job)
            screened = self._having(self._drawn, self._first_stage)
            ranked = self._ranking.rank(screened, self._first_stage)
            self._finish_leader(ranked)
            has_all = all(job.is_exhausted and job.is_whole_grid for job in self._jobs)
            count = len(ranked) if has_all else self._count_survivors()
            self._advance(ranked, self._second_stage, count)
            if len(self._drawn) == n_drawn or not self._next_job():
                return self._add_repeats(self._rank_survivors(ranked), self._second_stage)

    def resume(self, finished: Sequence[Series], n_folds: int) -> int:
        """Go on with the trials of a stored search, which have so many folds."""
        self.reached |= dict.fromkeys(keys_of(finished), n_folds)
        if n_folds < self._all_folds and len(finished) > self._n_finalists:
            finished = self._ranking.rank(finished, n_folds)
        return self._add_repeats(finished, n_folds)

    def _finish_one_trial(self) -> None:
        """First of all, so that there is a result whenever the time runs out."""
        job = self._jobs[0]
        while len(job.series) < _MOST_FAILURES_AT_THE_START and (drawn := self._draw(job, 1)):
            self._fit(keys_of(drawn), self._second_stage)
            if self._having(drawn, self._second_stage):
                self._costs.time_scoring(keys_of(drawn)[0], self._first_stage)
                return
            if keys_of(drawn):
                raise self._too_little_time(drawn)
            if monotonic() > self._budget.deadline:
                break
        job.is_exhausted = True

    def _too_little_time(self, first: list[Series]) -> FoldwiseError:
        template = (
            "{time_budget} is {given:g} s, which ran out before one trial had finished. One takes "
            "about {needed:.2g} s here. Give several times that, or use fewer folds."
        )
        needed = self._costs.per_fold(first) * self._second_stage
        return FoldwiseError(message(template, given=self._budget.seconds, needed=needed))

    def _finish_leader(self, ranked: list[Series]) -> None:
        """Even if the time is up, since the first trial would otherwise win by default."""
        self._fit_until(math.inf, keys_of(ranked[:1]), self._second_stage)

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
        self._fit(keys_of(drawn), self._first_stage)
        job.seconds += monotonic() - start

    def _cost_of_screening(self, job: Job) -> float:
        """Of one more setting, going by the job's earlier ones."""
        fits = self._costs.per_fold(job.series) * self._first_stage
        return (fits + self._costs.of_ranking(job.series)) / max(1, len(job.series))

    def _time_to_screen(self) -> float:
        """What is left once the survivors, which are still unknown, have had their folds."""
        drawn, count = self._drawn, self._count_survivors()
        typical = self._costs.per_fold(drawn) / max(1, len(drawn))
        due = max(count - len(self._having(drawn, self._second_stage)), 0) + 1
        for_survivors = due * typical * (self._second_stage - self._first_stage)
        for_repeats = self._time_for_repeats(min(count, self._n_finalists) * typical)
        return self._time_left(drawn) - self._costs.of_ranking(drawn) - for_survivors - for_repeats

    def _affordable(self, wanted: list[Series], n_folds: int, done: list[Series]) -> list[Series]:
        """Further repeats take precedence only over those that would not be finalists."""
        likely = [*done, *wanted][: self._n_finalists]
        left, for_repeats = (
            self._time_left(likely),
            self._time_for_repeats(self._costs.per_fold(likely)),
        )
        for place, each in enumerate(wanted):
            missing = max(0, n_folds - self._folds_of(each))
            left -= self._costs.per_fold([each]) * missing
            if missing and left < for_repeats * (each not in likely):
                return wanted[:place]
        return wanted

    def _add_repeats(self, ranked: Sequence[Series], n_folds: int) -> int:
        """Take the first few from `n_folds` to as many whole repeats as there is time for."""
        start, finalists = n_folds, self._having(ranked, n_folds)[: self._n_finalists]
        # Doing without the last few is better than missing a whole repeat.
        least = math.ceil(_FEWEST_FOR_A_REPEAT * len(finalists))
        sizes = range(len(finalists), least - 1, -1) if n_folds < self._all_folds else ()
        finalists = next(
            (finalists[:n] for n in sizes if self._has_time_for(finalists[:n])), finalists
        )
        while finalists and (following := n_folds + self._per_repeat) <= self._all_folds:
            is_stored = all(self._stored_folds(key) >= following for key in keys_of(finalists))
            if not is_stored and not self._has_time_for(finalists):
                break
            self._fit(keys_of(finalists), following)
            finalists = [each for each in finalists if each.working_keys]
            if not finalists:  # All have failed, so the next in rank take their place.
                return self._add_repeats(ranked, start)
            if self._having(finalists, following) != finalists:
                break
            n_folds = following
        return n_folds

    def _has_time_for(self, finalists: list[Series]) -> bool:
        """For one more repeat of them all."""
        return self._costs.per_fold(finalists) * self._per_repeat <= self._time_left(finalists)

    def _time_for_repeats(self, per_fold: float) -> float:
        one = per_fold * self._per_repeat
        missing = (self._all_folds - self._second_stage) // self._per_repeat
        allowed = _MOST_FOR_REPEATS * (self._budget.seconds or 0)
        return one * min(missing, allowed // one) if one else 0.0

    def _time_left(self, likely_members: list[Series]) -> float:
        final = self._costs.of_final_fits(likely_members) * self._budget.covers_final_fits
        return self._budget.left - self._costs.of_result(self._drawn) - final

    def _fit(self, keys: list[str], n_folds: int) -> None:
        self._fit_until(self._budget.deadline, keys, n_folds)

    def _fit_until(self, deadline: float, keys: list[str], n_folds: int) -> None:
        with self._costs.measuring(keys):
            self._session.runner.fill(keys, n_folds, deadline)
        is_cut_short = monotonic() > deadline
        for key in keys:
            has = min(n_folds, self._stored_folds(key)) if is_cut_short else n_folds
            self.reached[key] = max(self.reached.get(key, 0), has)

    def _stored_folds(self, key: str) -> int:
        """How many of the first folds are stored."""
        stored = self._session.store.stored_folds(key)
        return next(fold for fold in range(len(stored) + 1) if fold not in stored)
