"""Intervals that are adjusted for every candidate tried."""

from collections.abc import Sequence
from functools import cached_property

from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA, Estimate, estimate
from foldwise.inference.joint import count_pairs, selection_bias, tests_against, tests_among


class Family:
    """All the distinct candidates tried, and `unseen` more whose predictions are gone.

    A comparison with the candidate `against` is one of every other candidate with it. Any other
    comparison is one of all pairs.
    """

    def __init__(
        self,
        design: Design,
        evidence: Sequence[Evidence],
        unseen: int = 0,
        against: int | None = None,
    ) -> None:
        self._design, self._evidence = design, list(evidence)
        self._unseen, self._against = unseen, against
        self._tests_against: dict[int, float] = {}

    def adjust(self, difference: Evidence, is_against: bool) -> Estimate:
        """An interval that holds together with all the others of its kind."""
        if is_against and self._against is not None:
            return self._estimate(difference, self._tests_with(self._against))
        return self._estimate(difference, self._tests_of_pairs)

    def is_above_zero(self, difference: Evidence, is_against: bool) -> bool:
        """Whether the adjusted interval is. Two simple bounds often spare the simulation."""
        if difference.score <= 0 or self._estimate(difference, 1).low <= 0:
            return False
        most_tests = count_pairs(len(self._evidence) + self._unseen)
        return (
            self._estimate(difference, most_tests).low > 0
            or self.adjust(difference, is_against).low > 0
        )

    def expected_score(self, winner: int) -> float:
        """The winner's score, corrected for having been selected from its close rivals."""
        best = self._evidence[winner]
        behind = [i for i, e in enumerate(self._evidence) if e.score <= best.score and i != winner]
        if not behind:
            return best.score
        # Close to the runner-up: judged by a lucky winner, only other lucky ones would be close.
        second = max(behind, key=lambda place: self._evidence[place].score)
        tests, runner_up = self._tests_with(second), self._evidence[second]
        rivals = (self._evidence[place] for place in behind)
        close = [each for each in rivals if self._estimate(each - runner_up, tests).high >= 0]
        return best.score - selection_bias(self._design, best, close)

    def _estimate(self, difference: Evidence, tests: float) -> Estimate:
        return estimate(self._design, difference, ALPHA, max(tests, 1))

    def _tests_with(self, reference: int) -> float:
        if reference not in self._tests_against:
            others = self._evidence[:reference] + self._evidence[reference + 1 :]
            seen = tests_against(self._design, others, self._evidence[reference])
            self._tests_against[reference] = seen + self._unseen
        return self._tests_against[reference]

    @cached_property
    def _tests_of_pairs(self) -> float:
        count = len(self._evidence)
        unseen = count_pairs(count + self._unseen) - count_pairs(count)
        return tests_among(self._design, self._evidence) + unseen
