"""Rank a study's candidates."""

import math
from typing import Any

from foldwise.results.derive.archive import Archive
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.judge import Judge
from foldwise.results.derive.masks import Ignore, resolve_mask
from foldwise.results.derive.sweeps import (
    finished_values,
    read_curve,
    representative,
    scored_values,
)
from foldwise.results.leaderboard import Leaderboard
from foldwise.store import Candidate

_SUSPECT = 0.9995


def leaderboard_of(
    archive: Archive,
    baseline_name: str | None = None,
    margin: float | None = None,
    scoring: Any = None,
    ignore: Ignore = None,
) -> Leaderboard:
    catalog = Catalog(archive.store)
    baseline = catalog.get(baseline_name)
    named = [catalog.get(name) for name in dict.fromkeys([baseline.label, *catalog.names])]
    swept = (each for grid in catalog.grids.values() for each in finished_values(catalog, grid))
    compared = (each for group in (named, swept) for each in group if each and each.complete)
    mask = resolve_mask(archive, ignore, compared)
    judge = Judge(archive, catalog, catalog.get(None), scoring, mask, margin)
    judge.place(baseline)  # Nothing can be said without the baseline's score.
    ranked, failed = _rank(judge, named)
    outside, whole = dict(archive.store.outside_scores), judge.on_all_rows
    is_fair = not judge.flattered(*ranked)
    return Leaderboard(
        baseline=baseline.label,
        metric=judge.view.metric.name,
        positive_class=judge.positive_class,
        margin=margin,
        standings=tuple(judge.standing(each, baseline) for each in ranked),
        contenders=_contenders(judge, ranked) if is_fair else [each.label for each in ranked],
        expected_score=judge.family.expected_score(judge.place(ranked[0])) if is_fair else math.nan,
        tried=judge.tried,
        failed=failed,
        outside_scores={each.label: outside[each.key] for each in ranked if each.key in outside},
        is_suspect=judge.view.metric.perfect == 1
        and judge.view.evidence(ranked[0]).score > _SUSPECT,
        ignored=judge.ignored,
        all_rows=tuple(whole.standing(each, baseline) for each in ranked) if whole else None,
    )


def _rank(judge: Judge, named: list[Candidate]) -> tuple[list[Candidate], dict[str, str]]:
    """The rows from best to worst, and why the others have no score."""
    failed = dict(judge.catalog.failed)
    failed |= {each.label: why for each in named if (why := judge.problem(each))}
    entries = {each.label: each for each in named if not judge.problem(each)}
    for label, grid in judge.catalog.grids.items():
        values = scored_values(judge, grid)
        if any(values) and _is_whole(judge, grid.finished_keys):
            best = representative(judge, grid, values, read_curve(judge, grid, values))
            entries.setdefault(best.label, best)
        else:
            failed[label] = "has had its predictions freed, or cannot be scored this way."
    ranked = sorted(entries.values(), key=lambda each: -judge.view.evidence(each).score)
    return ranked, failed


def _is_whole(judge: Judge, keys: list[str]) -> bool:
    return all(judge.catalog.candidates[key].complete for key in keys)


def _contenders(judge: Judge, ranked: list[Candidate]) -> list[str]:
    places = set(judge.family.contenders(list(dict.fromkeys(map(judge.place, ranked)))))
    return [each.label for each in ranked if judge.place(each) in places]
