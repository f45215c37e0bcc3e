"""Intervals that are adjusted for every candidate tried."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from scipy.special import stdtrit

from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA, Estimate, estimate_from
from foldwise.inference.joint import JointTests, count_pairs, expected_loss, selection_bias
from foldwise.inference.loadings import loadings_of
from foldwise.inference.noise import Noise, noise_of
from foldwise.inference.posterior import Posterior
from foldwise.inference.shrinkage import Shrinkage

_MOST_RIVALS = 150


class Family:
    """All the distinct candidates tried, and `unseen` more whose predictions are gone.

    A comparison with the candidate `against` is one of every other candidate with it. Any other
    comparison is one of all pairs. `planned` are the places of those that were not picked by score.
    The simulations of an `earlier` family are continued if this one only adds candidates.
    """

    def __init__(
        self,
        design: Design,
        evidence: Sequence[Evidence],
        unseen: int = 0,
        against: int | None = None,
        planned: Collection[int] = (),
        earlier: "Family | None" = None,
    ) -> None:
        self._design, self._evidence = design, list(evidence)
        self._unseen, self._against = unseen, against
        self._planned = {self._evidence[place] for place in planned}
        self._tests_against: dict[int, float] = {}
        self._noise: dict[tuple[Evidence, Evidence], tuple[Noise, float]] = {}
        joint = earlier._joint if earlier else JointTests()
        self._joint: JointTests = joint.extended_to(loadings_of(design, self._evidence))

    def estimates(
        self, challenger: Evidence, baseline: Evidence, is_against: bool
    ) -> tuple[Estimate, Estimate]:
        """An interval that holds together with all the others of its kind, and the plain one."""
        as_one_of = self._estimator(challenger, baseline)
        adjusted, alone = as_one_of(self._tests(is_against)), as_one_of(1)
        shrunk = self._shrinkage.applied(alone.posterior, challenger, baseline)
        if adjusted.p_value < ALPHA:  # The probability may not cast doubt on a verdict.
            critical = -float(stdtrit(shrunk.df, ALPHA / 2))
            shrunk = replace(shrunk, error=min(shrunk.error, abs(shrunk.mean) / critical))
        return replace(adjusted, posterior=shrunk), alone

    def risk(self, choice: Evidence, rivals: Mapping[Evidence, Posterior]) -> float:
        """The expected loss against the truly best, given each rival's gain over the choice."""
        risks = {each: gain.risk(takes_challenger=False) for each, gain in rivals.items()}
        strongest = sorted(risks, key=risks.__getitem__, reverse=True)[:_MOST_RIVALS]
        largest = max(risks.values(), default=0.0)
        if len(strongest) < 2 or math.isinf(largest):
            return largest
        gains = [rivals[each] for each in strongest]
        return max(largest, expected_loss(self._design, choice, strongest, gains))

    def is_above_zero(self, challenger: Evidence, baseline: Evidence, is_against: bool) -> bool:
        """Whether the adjusted interval is. Two simple bounds often spare the simulation."""
        if challenger.score <= baseline.score:
            return False
        as_one_of = self._estimator(challenger, baseline)
        most_tests = count_pairs(len(self._evidence) + self._unseen)
        return as_one_of(1).low > 0 and (
            as_one_of(most_tests).low > 0 or as_one_of(self._tests(is_against)).low > 0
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
        close = [each for each in rivals if self._estimator(each, runner_up)(tests).high >= 0]
        return best.score - selection_bias(self._design, best, close)

    def _estimator(self, challenger: Evidence, baseline: Evidence) -> Callable[[float], Estimate]:
        """The interval as a function of the number of tests. The variance is computed once."""
        if (challenger, baseline) not in self._noise:
            difference = challenger - baseline
            self._noise[challenger, baseline] = noise_of(self._design, difference), difference.score
        noise, mean = self._noise[challenger, baseline]
        return lambda tests: estimate_from(noise, mean, ALPHA, max(tests, 1))

    def _tests(self, is_against: bool) -> float:
        if is_against and self._against is not None:
            return self._tests_with(self._against)
        return self._tests_of_pairs

    def _tests_with(self, reference: int) -> float:
        if reference not in self._tests_against:
            self._tests_against[reference] = self._joint.against(reference) + self._unseen
        return self._tests_against[reference]

    @cached_property
    def _shrinkage(self) -> Shrinkage:
        return Shrinkage(self._design, self._evidence, self._planned)

    @cached_property
    def _tests_of_pairs(self) -> float:
        count = len(self._evidence)
        unseen = count_pairs(count + self._unseen) - count_pairs(count)
        return self._joint.among_pairs() + unseen
