"""Intervals on the holdout, for models that were fitted once.

A small holdout often lacks the rare rows on which a model fails badly, and then understates its own
noise. The cross-validated rows are several times as many, so they give a second standard error for
a sample of the holdout's size. The interval uses the larger of the two.
"""

from dataclasses import replace
from typing import NamedTuple

from foldwise.inference.design import Design, Evidence
from foldwise.inference.estimate import ALPHA, Estimate, estimate_from, score_interval
from foldwise.inference.noise import noise_of, shuffle_variance, testing_variance


class Observed(NamedTuple):
    """A candidate's evidence, or the difference between two, with the design that it is from."""

    design: Design
    evidence: Evidence


def holdout_difference(holdout: Observed, validation: Observed, alpha: float = ALPHA) -> Estimate:
    """The interval for a difference on the holdout, given the same pair's in cross-validation."""
    noise = noise_of(*holdout)
    if validation.evidence.effects is not None:
        # The error now rests on the cross-validated units, and has their degrees of freedom.
        units = min(len(validation.evidence.effects), validation.design.n_units)
        df = max(noise.df, min(units, validation.design.n_informative) - 1)
        noise = replace(noise, error=max(noise.error, _expected_error(holdout, validation)), df=df)
    return estimate_from(noise, holdout.evidence.score, alpha)


def holdout_score_interval(holdout: Observed, validation: Observed) -> tuple[float, float]:
    """The interval for one model's holdout score, given its evidence in cross-validation."""
    return score_interval(*holdout, least_error=_expected_error(holdout, validation))


def _expected_error(holdout: Observed, validation: Observed) -> float:
    """The standard error that the cross-validated rows imply for one fit on the holdout."""
    design, evidence = validation
    if evidence.effects is None:
        return 0.0
    # The effects are averaged over the repeats, which hides most of the noise of a single fit.
    averaged_away = shuffle_variance(design, evidence) * (1 - 1 / design.times_tested)
    variance = testing_variance(design, evidence.effects) + averaged_away
    times_as_many = design.n_rows / holdout.design.n_rows
    return (variance * times_as_many + (evidence.step * times_as_many) ** 2) ** 0.5
