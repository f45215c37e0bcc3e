"""Verdicts that allow for every candidate tried."""

from collections.abc import Sequence
from functools import cached_property

from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA, Estimate, estimate
from foldwise.inference.joint import luck, pairs, tests_against, tests_among


class Family:
    """All the distinct candidates tried, and `unseen` more whose predictions are gone.

    The comparisons are of everyone with the candidate `against`, or if that is None of all pairs.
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

    def contrast(self, challenger: int, baseline: int) -> Estimate:
        """An interval that holds together with all the others of the family."""
        if self._against is not None and self._against in (challenger, baseline):
            return self._estimate(challenger, baseline, self._tests_with(self._against))
        return self._estimate(challenger, baseline, self._tests_of_pairs)

    def contenders(self, among: Sequence[int]) -> list[int]:
        """Those that cannot be ruled out as the best.

        Only comparisons with the true best can wrongly rule it out, so the family is everyone
        against one (Hsu 1984), for which the leader stands in.
        """
        if not len(among):
            return []
        leader = max(among, key=lambda each: self._evidence[each].score)
        left = self._not_beaten_by(leader, among)
        if self._against is not None and self._against in among:
            left = self._not_beaten_by(self._against, left)
        return left

    def expected_score(self, winner: int) -> float:
        """The winner's score, less what being picked from its close rivals adds."""
        best, scores = self._evidence[winner], [each.score for each in self._evidence]
        behind = [i for i, score in enumerate(scores) if score <= best.score and i != winner]
        if not behind:
            return best.score
        # Close to the runner-up: judged by a lucky winner, only other lucky ones would be close.
        close = self._not_beaten_by(max(behind, key=scores.__getitem__), behind)
        return best.score - luck(self._design, best, [self._evidence[i] for i in close])

    def _not_beaten_by(self, rival: int, among: Sequence[int]) -> list[int]:
        tests = self._tests_with(rival)
        return [each for each in among if self._estimate(each, rival, tests).high >= 0]

    def _estimate(self, challenger: int, baseline: int, tests: float) -> Estimate:
        difference = self._evidence[challenger] - self._evidence[baseline]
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
        unseen = pairs(count + self._unseen) - pairs(count)
        return tests_among(self._design, self._evidence) + unseen
