"""The rows of a leaderboard or a sweep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import pandas as pd

from foldwise.analyses.comparison import Verdict, adjustment_note, verdict_of
from foldwise.analyses.numbers import Numbers, chance
from foldwise.data.messages import message
from foldwise.data.text import count
from foldwise.engine.verdicts import Verdicts
from foldwise.inference import paired_t
from foldwise.store.records import Candidate


@dataclass(frozen=True)
class Standing:
    """A candidate against the baseline. One that has no score has NaN throughout."""

    name: str
    score: float = math.nan
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    paired_t: float = math.nan
    verdict: Verdict | None = None
    alone: Verdict | None = None
    """The verdict, had this been the only comparison."""
    probability: float = math.nan
    """The chance that its expected score is higher than the baseline's."""


def standing_of(
    verdicts: Verdicts, candidate: Candidate, baseline: Candidate, margin: float | None = None
) -> Standing:
    ours, theirs, adjusted, alone = verdicts.pair(candidate, baseline)
    t = paired_t(ours, theirs).statistic
    standing = Standing(candidate.label, ours.score, adjusted.difference, paired_t=t)
    if verdicts.favoured(candidate, baseline):
        return standing
    return replace(
        standing,
        low=adjusted.low,
        high=adjusted.high,
        p_value=adjusted.p_value,
        verdict=verdict_of(adjusted.low, adjusted.high, margin),
        alone=verdict_of(alone.low, alone.high, margin),
        probability=adjusted.posterior.probability,
    )


def numbers_for(standings: Sequence[Standing], metric: str) -> Numbers:
    widths = [each.high - each.low for each in standings if each.high > each.low]
    sizes = [abs(each.score) for each in standings if not math.isnan(each.score)]
    return Numbers(median(widths or [0.0]), median(sizes or [1.0]), metric)


def differences_of(standings: Sequence[Standing]) -> list[list[float]]:
    """The differences, the lower bounds and the upper bounds, for a plot."""
    return [[getattr(each, name) for each in standings] for name in ("difference", "low", "high")]


def standings_frame(
    standings: Sequence[Standing], all_rows: Sequence[Standing] | None
) -> pd.DataFrame:
    frame = pd.DataFrame([vars(each) for each in standings])
    if all_rows is not None:
        frame["score_all_rows"] = [each.score for each in all_rows]
        frame["verdict_all_rows"] = [each.verdict for each in all_rows]
    return frame


def standings_text(
    standings: Sequence[Standing], all_rows: Sequence[Standing] | None, metric: str
) -> pd.DataFrame:
    write = numbers_for(standings, metric)
    table = {
        write.title: [write.score(each.score) for each in standings],
        "difference": [write.signed(each.difference) for each in standings],
        "95% CI": [write.span(each.low, each.high) for each in standings],
        "P(better)": [chance(each.probability) for each in standings],
        "verdict": [
            each.verdict or "no verdict" * (not math.isnan(each.score)) for each in standings
        ],
    }
    if all_rows is not None:
        table["on all rows"] = [each.verdict or "" for each in all_rows]
    if any(notes := [adjustment_note(each.verdict, each.alone) for each in standings]):
        table["note"] = notes
    return pd.DataFrame(table)


def masking_remark(
    ignored: int, standings: Sequence[Standing], all_rows: Sequence[Standing]
) -> str:
    pairs = list(zip(standings, all_rows, strict=True))
    template = "The scores leave out {ignored:,} of the rows."
    if any(masked.verdict is None and whole.verdict for masked, whole in pairs):
        template += (
            " The mask comes from one model's errors and favours it, so that model gets no "
            "verdict. Give {ignore} a share instead."
        )
    if differ := sum(masked.verdict not in (None, whole.verdict) for masked, whole in pairs):
        template += " On all rows, {differ:,} of the verdicts disagree with these."
    return message(template, ignored=ignored, differ=differ)


def adjusted_for(tried: int) -> str:
    return f"The intervals are adjusted for {count(tried, 'candidate')}."
