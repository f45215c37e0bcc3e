"""Verdicts that allow for every candidate tried."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA, Estimate, estimate
from foldwise.inference.joint import JointNoise, pairs, tests_against, tests_among, thin

_MOST_RIVALS = 600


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
        """The winner's score, less what being picked from its close rivals adds on average."""
        best = self._evidence[winner]
        behind = [i for i, each in enumerate(self._evidence) if each.score <= best.score]
        close = [self._evidence[i] for i in self._not_beaten_by(winner, behind) if i != winner]
        if not close:
            return best.score
        rivals = thin(close, _MOST_RIVALS)
        noise = JointNoise(self._design, rivals, best).draws
        noise -= noise.mean(axis=0)
        scores = np.array([each.score for each in [best, *rivals]])
        scores -= scores.mean()
        seen, expected = scores @ scores, np.mean(np.sum(noise**2, axis=0))
        if not expected:
            return best.score
        # The scores' spread is noise as far as noise can explain it, and real beyond that.
        noise *= np.sqrt(min(1, seen / expected))
        real = scores * np.sqrt(1 - expected / seen) if seen > expected else 0 * scores
        picked = np.argmax(real[:, np.newaxis] + noise, axis=0)
        return best.score - max(0.0, float(noise[picked, np.arange(len(picked))].mean()))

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
