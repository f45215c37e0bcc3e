"""One row of a leaderboard or a sweep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import pandas as pd

from foldwise.results.comparison import Verdict
from foldwise.results.phrases import Numbers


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


def numbers_for(standings: Sequence[Standing]) -> Numbers:
    widths = [each.high - each.low for each in standings if each.high > each.low]
    sizes = [abs(each.score) for each in standings if not math.isnan(each.score)]
    return Numbers(median(widths or [0.0]), median(sizes or [1.0]))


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
    n = numbers_for(standings)
    table = {
        metric: [n.score(each.score) for each in standings],
        "difference": [n.signed(each.difference) for each in standings],
        "95% interval": [n.span(each.low, each.high) for each in standings],
        "verdict": [_verdict_text(each) for each in standings],
    }
    if all_rows is not None:
        table["on all rows"] = [each.verdict or "" for each in all_rows]
    return pd.DataFrame(table)


def masking_remark(
    ignored: int, standings: Sequence[Standing], all_rows: Sequence[Standing]
) -> str:
    pairs = list(zip(standings, all_rows, strict=True))
    text = f"Scored without {ignored:,} of the rows."
    if any(masked.verdict is None and whole.verdict for masked, whole in pairs):
        text += (
            " The mask comes from one model's errors and favours it, so that model gets no "
            "verdict; give ignore= a share."
        )
    differ = sum(masked.verdict not in (None, whole.verdict) for masked, whole in pairs)
    return text + f" On all rows, {differ:,} of the verdicts disagree with these." * bool(differ)


def _verdict_text(standing: Standing) -> str:
    if standing.verdict is None:
        return "" if math.isnan(standing.score) else "no verdict"
    return standing.verdict + f" (alone: {standing.alone})" * (standing.alone != standing.verdict)
