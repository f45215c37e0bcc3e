"""The top of the page: the answer in plain words. Names are quoted, since they may hold commas."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from foldwise.analyses.compare import Comparison
from foldwise.analyses.holdout.result import Look
from foldwise.analyses.leaderboard.result import Leaderboard
from foldwise.data.text import count, first_few

_MOST_LOOKS = _MOST_NAMES = 3
_FINDINGS = {
    "better": "is better than",
    "worse": "is worse than",
    "equivalent": "is no different from",
    "undecided": "cannot be told apart from",
}


@dataclass(frozen=True)
class Conclusion:
    board: Leaderboard
    lead: Comparison | None
    """The highest score other than the baseline's, against the baseline."""
    own_baseline: str
    """The study's baseline, for which the leaderboard may have a substitute."""
    holdout_rows: int
    looks: Sequence[tuple[Look, bool]]
    """Each look, and whether its names still stand for the same models."""

    @property
    def headline(self) -> str:
        if (lead := self.lead) is None:
            return f"“{self.board.winner}” is the only candidate with a score"
        looks = self._paired_looks()
        is_disputed = any(look.contradicts for look, held in looks if _names(held) == _names(lead))
        return self._finding(lead) + ". The holdout disagrees" * is_disputed

    @property
    def cautions(self) -> list[str]:
        board, cautions = self.board, []
        if board.baseline != self.own_baseline:
            why = "is outdated" if self.own_baseline in board.outdated else "has no score"
            cautions.append(
                f"The study's baseline, {self.own_baseline}, {why}, so {board.baseline} stands in "
                "for it."
            )
        for names, kind in (
            (board.failed, "with no score"),
            (board.outdated, "fitted on other data"),
        ):
            if names:
                left_out = count(len(names), "candidate")
                cautions.append(f"This leaves out {left_out} {kind}; see “Not ranked” below.")
        return cautions

    @property
    def questions(self) -> dict[str, list[str]]:
        """What a reader would ask, each with its answer."""
        asked = {}
        if len(self.board.standings) > 1:
            asked["Is anything really better?"] = [self._against_baseline()]
            asked["Which could be the best?"] = [self._contenders(), *self._blend_to_use()]
        return asked | {"What did the holdout say?": self._holdout()}

    def _finding(self, lead: Comparison) -> str:
        verdicts = {each.verdict for each in self.board.standings if each.name != lead.baseline}
        if lead.verdict == "better":
            return f"“{lead.challenger}” is better than the baseline, “{lead.baseline}”"
        if lead.verdict == "undecided" and lead.difference > 0:
            return f"“{lead.challenger}” scores highest, but its lead over the baseline may be luck"
        if verdicts == {"worse"}:
            return f"The baseline, “{lead.baseline}”, is better than every other candidate"
        return f"Nothing is shown to beat the baseline, “{lead.baseline}”"

    def _against_baseline(self) -> str:
        standings = self.board.standings
        adjusted = f"adjusted for {count(self.board.tried, 'candidate')}"
        if better := [each.name for each in standings if each.verdict == "better"]:
            return f"Yes: {_listed(better)}. Luck does not explain the gain, {adjusted}."
        if any(each.verdict == "undecided" for each in standings):
            return f"Not that this data can show, {adjusted}. That does not rule a gain out."
        return "No. Every other candidate is worse than the baseline, or predicts the same."

    def _contenders(self) -> str:
        winner = self.board.winner
        if rivals := [name for name in self.board.contenders if name != winner]:
            return f"“{winner}” scores highest, but {_listed(rivals)} could be as good."
        return f"Only “{winner}”. Every other candidate is ruled out."

    def _blend_to_use(self) -> list[str]:
        if self.board.choice == self.board.winner:
            return []
        return [f"Use the blend “{self.board.choice}”, since the highest score is partly luck."]

    def _holdout(self) -> list[str]:
        if not self.holdout_rows:
            return ["This study set no rows aside, so the answer rests on cross-validation alone."]
        if not self.looks:
            return [f"Nothing yet: its {count(self.holdout_rows, 'row')} have not been looked at."]
        winner, looks = self.board.winner, self._paired_looks()[::-1]
        # A look at the winner, or a contradiction, matters more than a later look.
        looks.sort(key=lambda pair: (winner not in _names(pair[1]), not pair[0].contradicts))
        lines = [
            f"“{held.challenger}” {_FINDINGS[held.verdict or 'undecided']} “{held.baseline}” there."
            + " The holdout's difference contradicts cross-validation's." * look.contradicts
            for look, held in looks[:_MOST_LOOKS]
        ]
        if len(looks) > _MOST_LOOKS:
            lines.append(f"See below for {count(len(looks) - _MOST_LOOKS, 'more look')}.")
        if not any(winner in _names(held) for _, held in looks):
            lines.append(f"“{winner}” has not been compared with another candidate there.")
        return lines

    def _paired_looks(self) -> list[tuple[Look, Comparison]]:
        current = (look for look, is_current in self.looks if is_current)
        return [(look, look.comparison) for look in current if look.comparison]


def _names(comparison: Comparison) -> set[str]:
    return {comparison.challenger, comparison.baseline}


def _listed(names: Iterable[str]) -> str:
    return first_few((f"“{name}”" for name in names), _MOST_NAMES)
