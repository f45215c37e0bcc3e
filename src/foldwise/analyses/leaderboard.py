"""All candidates side by side."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.analyses.differing import differing_parameters
from foldwise.analyses.result import Result, fields_of
from foldwise.analyses.search.compute import best_trial
from foldwise.analyses.section import Card, Section, Subject
from foldwise.analyses.standings import (
    Standing,
    differences_of,
    masking_remark,
    numbers_for,
    standing_of,
    standings_frame,
    standings_text,
)
from foldwise.analyses.sweep.compute import representative_of
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.text import count, first_few, setting_text, short_names, weights_text
from foldwise.engine.masks import Ignore
from foldwise.engine.registry import Registry
from foldwise.engine.search.bias import expected_score
from foldwise.engine.session import Session
from foldwise.engine.trials import verdicts_as_asked
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate, SweepRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 20
_MOST_PARAMETERS = 10
_SUSPICIOUS_SCORE = 0.9995


@dataclass(frozen=True, repr=False, kw_only=True)
class Leaderboard(Result):
    """The candidates from best to worst against the baseline. A sweep or a search is one row."""

    baseline: str
    metric: str
    positive_class: Any
    margin: float | None
    standings: tuple[Standing, ...]
    contenders: list[str]
    """Those that cannot be ruled out as the best."""
    expected_score: float
    """The winner's score, corrected for selection bias."""
    tried: int
    failed: Mapping[str, str]
    """Why each candidate that has no score has none. These do not rank."""
    outdated: Mapping[str, str] = field(default_factory=dict)
    """What has changed for each that was fitted on other data. These do not rank either."""
    outside_scores: Mapping[str, float]
    """What `holdout.record` noted."""
    is_suspect: bool
    """Whether the winner scores so well that a column may leak the target."""
    ignored: int = 0
    all_rows: tuple[Standing, ...] | None = None
    """Under `ignore=`, the same candidates in the same order, with no row left out."""
    method_notes: tuple[str, ...] = ()
    choice: str
    """The candidate to use: the winner, or a learned blend that could have chosen it."""
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For each candidate, the parameters in which those of its class differ."""
    weights: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each learned blend, the weight of each member."""

    @property
    def winner(self) -> str:
        """The candidate with the highest score, whether or not its lead is certain."""
        return self.standings[0].name

    @property
    def not_ranked(self) -> dict[str, str]:
        return {**self.failed, **self.outdated}

    @property
    def headline(self) -> str:
        if len(self.standings) == 1:
            return f"{self.winner} is the only candidate with a score"
        if self.choice != self.winner:
            return f"Use {self.choice}: {self.winner} scores highest, but that may be luck"
        if len(self.contenders) == 1:
            return f"{self.winner} is the best of {len(self.standings):,}"
        rivals = [name for name in self.contenders if name != self.winner]
        quoted = (repr(name) if "," in name else name for name in rivals)
        return f"{self.winner} scores highest, but {first_few(quoted, 3)} could be as good"

    @property
    def summary(self) -> pd.DataFrame:
        """The top of `table`, and the baseline."""
        table = self.table
        return table[(table.index < _MOST_PRINTED) | (table["candidate"] == self.baseline)]

    @property
    def table(self) -> pd.DataFrame:
        """Every row, as text."""
        table = standings_text(self.standings, self.all_rows, self.metric)
        names = [each.name for each in self.standings]
        table.iloc[names.index(self.baseline), 1:] = ""
        table.loc[names.index(self.baseline), "verdict"] = "baseline"
        table.insert(0, "candidate", names)
        if self.outside_scores:
            outside = {name: f"{score:.6g}" for name, score in self.outside_scores.items()}
            table["outside"] = [outside.get(name, "") for name in names]
        if self.parameters:
            table["parameters"] = [_brief(self.parameters.get(name, {})) for name in names]
        return table

    @property
    def remarks(self) -> list[str]:
        more = [message("There are {n:,} rows in all; {list_rows}.", n=len(self.standings))]
        not_ranked = [
            message("Not ranked: {name} {why}", name=name, why=why)
            for name, why in self.not_ranked.items()
        ]
        return [*more * (len(self.standings) > _MOST_PRINTED + 1), *self.findings, *not_ranked]

    @property
    def findings(self) -> list[str]:
        """The remarks on the rows that rank."""
        remarks = list(self.method_notes)
        if self.positive_class is not None:
            remarks.append(f"The positive class is {self.positive_class!r}.")
        if self.is_suspect:
            remarks.append(
                "A score this close to perfect often means that a column leaks the target."
            )
        if self.tried > 1:
            remarks.append(f"The intervals are adjusted for {count(self.tried, 'candidate')}.")
        write = numbers_for(self.standings).score
        if (expected := write(self.expected_score)) not in ("", write(self.standings[0].score)):
            remarks.append(f"Corrected for selection bias, {self.winner} scores {expected}.")
        remarks += [f"{name} is {weights_text(each)}." for name, each in self.weights.items()]
        if self.all_rows is not None:
            remarks.append(masking_remark(self.ignored, self.standings, self.all_rows))
        return remarks

    @property
    def plot_height(self) -> float:
        from foldwise.plots import forest

        return forest.forest_height(len(self.standings))

    def to_dict(self) -> dict[str, Any]:
        return {"winner": self.winner} | fields_of(self)

    def to_frame(self) -> pd.DataFrame:
        """One row per candidate, best first, indexed by name."""
        frame = standings_frame(self.standings, self.all_rows).set_index("name")
        frame["contender"] = frame.index.isin(self.contenders)
        if self.outside_scores:
            frame["outside_score"] = pd.Series(self.outside_scores)
        for path in dict.fromkeys(path for each in self.parameters.values() for path in each):
            values = {name: each[path] for name, each in self.parameters.items() if path in each}
            frame[f"param_{path}"] = pd.Series(values, dtype=object)
        return frame

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each candidate's difference from the baseline with its interval: a forest plot."""
        from foldwise.plots import canvas, estimates, forest, text

        names, contenders = [each.name for each in self.standings], set(self.contenders)
        marks = [forest.CONTENDER if name in contenders else forest.RULED_OUT for name in names]
        marks[names.index(self.baseline)] = (
            forest.CONTENDING_BASELINE if self.baseline in contenders else forest.BASELINE
        )
        ax = canvas.axes_for(ax, self.plot_height)
        forest.forest(
            ax,
            names,
            estimates.Estimates.of(*differences_of(self.standings)),
            marks,
            title="Leaderboard, with 95% intervals",
            x_name=text.gain_label(self.metric, self.baseline),
            margin=self.margin,
        )
        return ax

    def plot_outside(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the scores noted with `holdout.record` against the cross-validated ones."""
        from foldwise.plots import canvas, points

        if not self.outside_scores:
            raise FoldwiseError("No outside score yet. Note one with holdout.record(name, score).")
        noted = [each for each in self.standings if each.name in self.outside_scores]
        ax = canvas.axes_for(ax)
        points.named_scatter(
            ax,
            np.array([each.score for each in noted]),
            np.array([self.outside_scores[each.name] for each in noted]),
            [each.name for each in noted],
            title="Outside scores against cross-validation",
            x_name=f"cross-validated {self.metric}",
            y_name="outside score",
        )
        return ax


def leaderboard(
    session: Session,
    baseline_name: str | None = None,
    margin: float | None = None,
    scoring: Any = None,
    ignore: Ignore = None,
) -> Leaderboard:
    registry = session.registry()
    baseline, notes = _baseline(session, registry, baseline_name, scoring)
    outdated = _outdated(registry)
    named = [registry.get(name) for name in dict.fromkeys([baseline.label, *registry.names])]
    named = [each for each in named if each.label not in outdated]
    sweeps = [label for label in registry.sweeps if label not in outdated]
    trials = {
        label: list(filter(None, registry.trials_of(registry.sweeps[label]))) for label in sweeps
    }
    verdicts = Verdicts(session, registry, [*named, *chain(*trials.values())], scoring, ignore)
    verdicts.score(baseline)  # Raises the reason if the baseline has no score.
    ranked, failed = _rank(verdicts, named, sweeps, as_asked=scoring is None and ignore is None)
    outside, whole = _outside_scores(session, registry), verdicts.on_all_rows
    is_fair = not verdicts.favoured(*ranked)

    def standings(of: Verdicts) -> tuple[Standing, ...]:
        return tuple(standing_of(of, each, baseline, margin) for each in ranked)

    contenders = verdicts.contenders(ranked) if is_fair else ranked
    # The name of a sweep's row already says how it differs.
    swept = {e.label for name in sweeps for e in trials[name] if not registry.sweeps[name].search}
    described = [each for each in ranked if each.label not in swept]
    return Leaderboard(
        baseline=baseline.label,
        metric=verdicts.view.metric.name,
        positive_class=verdicts.positive_class,
        margin=margin,
        standings=standings(verdicts),
        contenders=[each.label for each in contenders],
        expected_score=_expected_score(verdicts, ranked[0]) if is_fair else math.nan,
        tried=verdicts.tried,
        failed=failed,
        outdated=outdated,
        outside_scores={e.label: outside[e.identity] for e in ranked if e.identity in outside},
        is_suspect=verdicts.view.metric.perfect == 1
        and verdicts.score(ranked[0]) > _SUSPICIOUS_SCORE,
        ignored=verdicts.ignored,
        all_rows=standings(whole) if whole else None,
        method_notes=(*notes, *verdicts.method_notes),
        choice=(_choice(verdicts, ranked) if is_fair else ranked[0]).label,
        parameters=differing_parameters(session, registry, described),
        weights={e.label: registry.weights_of(e) for e in ranked if e.origin.learned_from},
    )


def report_section(subject: Subject) -> Section:
    board, cards = leaderboard(subject.session), []
    if subject.challengers:
        how_to_read = (
            "Each point is a candidate's gain over the baseline, and its line is the 95% "
            "interval. Where a line crosses zero, the data cannot tell that candidate from the "
            "baseline. An arrow marks one that is off the scale.",
            "A candidate is ruled out when another is shown to be better. Two lines can overlap "
            "even so, since both are measured on the same rows.",
        )
        card = Card(
            title="Which could be the best",
            plot=board.plot,
            plot_description="Each candidate's gain over the baseline, with its interval",
            plot_height=board.plot_height,
            paragraphs=[*how_to_read, *board.findings],
        )
        cards.append(card)
    if board.outside_scores:
        card = Card(
            title="Outside scores",
            plot=board.plot_outside,
            plot_description="Outside scores against cross-validated scores",
            paragraphs=[
                "These were noted from elsewhere, such as a public leaderboard. They take no part "
                "in any verdict."
            ],
        )
        cards.append(card)
    return Section(
        anchor="leaderboard",
        menu="Leaderboard",
        title="Leaderboard",
        introduction="Every candidate against the baseline, best first. All were scored on the "
        "same folds.",
        table=board.table,
        cards=cards,
        left_out=board.not_ranked,
        left_out_title="Not ranked",
    )


def _baseline(
    session: Session, registry: Registry, name: str | None, scoring: Any
) -> tuple[Candidate, list[str]]:
    """If the study's own is outdated or has no score, another stands in for it, with a note."""
    baseline = registry.get(name)
    if name is not None:
        registry.check_up_to_date(baseline)
        return baseline, []
    candidates = [baseline, *map(registry.get, registry.names)]
    verdicts = Verdicts(session, registry, candidates, scoring)
    reason = registry.why_outdated(baseline) or verdicts.problem(baseline)
    for each in candidates:
        if not registry.why_outdated(each) and not verdicts.problem(each):
            note = f"{each.label} stands in for the study's baseline, {baseline.label}."
            return each, [note] if reason else []
    template = "No candidate can be ranked. {name!r} {reason} Add a candidate, or these again."
    raise FoldwiseError(message(template, name=baseline.label, reason=reason))


def _outdated(registry: Registry) -> dict[str, str]:
    reasons = {label: registry.why_sweep_outdated(each) for label, each in registry.sweeps.items()}
    reasons |= {name: registry.why_outdated(registry.get(name)) for name in registry.names}
    return {name: reason for name, reason in reasons.items() if reason}


def _rank(
    verdicts: Verdicts, named: Sequence[Candidate], sweeps: Sequence[str], as_asked: bool
) -> tuple[list[Candidate], dict[str, str]]:
    """The rows from best to worst, and why the others have no score."""
    failed = dict(verdicts.registry.failed)
    failed |= {each.label: why for each in named if (why := verdicts.problem(each))}
    rows = {each.label: each for each in named if not verdicts.problem(each)}
    named_keys = {each.key for each in rows.values()}
    for label in sweeps:
        if best := _row_of(verdicts, verdicts.registry.sweeps[label], as_asked):
            if not verdicts.registry.sweeps[label].search or best.key not in named_keys:
                rows.setdefault(best.label, best)
        else:
            failed[label] = "has had its predictions freed, or cannot be scored this way."
    return sorted(rows.values(), key=lambda each: -verdicts.score(each)), failed


def _row_of(verdicts: Verdicts, record: SweepRecord, as_asked: bool) -> Candidate | None:
    """The trial that stands for a sweep or a search; None if it has no score here.

    With `as_asked`, its own metric and mask choose the trial, and otherwise the leaderboard's.
    """
    choosers, choose = [verdicts], best_trial if record.search else representative_of
    if as_asked and (record.metric or record.ignore):
        with suppress(FoldwiseError):
            choosers.insert(0, verdicts_as_asked(verdicts.session, verdicts.registry, record))
    for chooser in choosers:
        with suppress(FoldwiseError):
            if not verdicts.problem(best := choose(chooser, record)):
                return best
    return None


def _expected_score(verdicts: Verdicts, winner: Candidate) -> float:
    """The trials that a search dropped have no score here, but the winner was picked over them."""
    estimates, keys = [verdicts.expected_score(winner)], {winner.key, *winner.origin.parents}
    for record in verdicts.registry.sweeps.values() if verdicts.view.metric.has_code else ():
        finished = {trial.key for trial in record.trials if trial.is_finished}
        if record.search and keys & finished and not verdicts.registry.why_sweep_outdated(record):
            with suppress(FoldwiseError):  # Its trials may have been freed.
                estimates.append(expected_score(verdicts.session, verdicts.view, record, winner))
    return min(estimates)


def _choice(verdicts: Verdicts, ranked: Sequence[Candidate]) -> Candidate:
    """The winner, or a learned blend that could choose it and is not worse by a plain interval.

    The highest of many scores is too high, and on new rows the blend usually does better.
    """
    winner = ranked[0]
    blends = (each for each in ranked if winner.key in each.origin.learned_from)
    return next((each for each in blends if verdicts.pair(each, winner).alone.high >= 0), winner)


def _brief(setting: Mapping[str, Any]) -> str:
    short = short_names(setting)
    texts = (
        textwrap.shorten(setting_text({short[k]: v}), 50, placeholder="...")
        for k, v in setting.items()
    )
    return first_few(texts, _MOST_PARAMETERS)


def _outside_scores(session: Session, registry: Registry) -> dict[str | None, float]:
    """By identity, so that a score stays with a candidate that has been given a new key."""
    noted = session.store.outside_scores.read_all()
    return {registry.candidates[key].identity: score for key, score in noted.items()}
