"""Which row of the leaderboard to use."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from foldwise.analyses.compare import comparison_of, option_of, with_unseen_threshold
from foldwise.analyses.comparison import Comparison
from foldwise.analyses.decision import Decision, choose, tolerance_of
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate


def decide(
    verdicts: Verdicts, ranked: Sequence[Candidate], baseline: Candidate, margin: float | None
) -> tuple[Decision, Comparison | None]:
    """Also the comparison with the baseline of the choice, or else of its strongest rival."""
    challengers = {each.label: each for each in ranked if each.label != baseline.label}
    if not challengers:
        return Decision(choice=baseline.label, risk=0.0), None
    preferred = sorted(challengers.values(), key=verdicts.score, reverse=True)
    blend = _blend_of(verdicts, preferred[0], preferred)
    if blend and verdicts.score(blend) > verdicts.score(baseline):
        preferred.sort(key=lambda each: each is not blend)
    # No gain is taken to be larger than an earlier one, and the first of equals is chosen.
    gains = (verdicts.pair(each, baseline).adjusted.posterior.mean for each in preferred)
    options = list(map(partial(option_of, verdicts), preferred, accumulate(gains, min)))
    tolerance = tolerance_of(verdicts.view.metric, max(map(verdicts.score, ranked)), margin)
    chosen = choose(option_of(verdicts, baseline, 0.0), options, tolerance)
    choice = challengers.get(chosen["choice"], baseline)
    kept = (e for e in reversed(ranked) if with_unseen_threshold(verdicts, e, choice) is e)
    if (thresholded := next(kept, None)) and thresholded.label in verdicts.registry.names:
        if choice is baseline:
            chosen = {"rival": baseline.label, "reason": "threshold"}
        choice, chosen = thresholded, chosen | {"choice": thresholded.label}
    lead = challengers[chosen["rival"]] if choice.label == baseline.label else choice
    comparison = comparison_of(verdicts, lead, baseline, margin)
    if chosen["reason"] == "small gain" and comparison.decision.reason == "same score":
        chosen["reason"] = "same score"
    chosen = {"times_as_fast": None, "risk": verdicts.risk(choice, ranked)} | chosen
    return replace(comparison.decision, **chosen), comparison


def _blend_of(
    verdicts: Verdicts, strongest: Candidate, ranked: Sequence[Candidate]
) -> Candidate | None:
    """A learned blend that could choose this candidate, and is not worse by a plain interval.

    The blend's score is free of selection bias, and on new rows the blend usually does better.
    """
    blends = (each for each in ranked if strongest.key in each.origin.learned_from)
    blends = (each for each in blends if len(each.origin.members) > 1)
    return next((each for each in blends if verdicts.pair(each, strongest).alone.high >= 0), None)
