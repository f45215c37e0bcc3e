"""The top of the page: the recommendation, and the questions that a reader would ask next."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.analyses.holdout.result import Look
from foldwise.analyses.leaderboard.result import Leaderboard
from foldwise.analyses.numbers import chance, names_text
from foldwise.data.text import count
from foldwise.metrics import title_of

_MOST_LOOKS, _MOST_FINDINGS = 3, 6


@dataclass(frozen=True)
class Conclusion:
    board: Leaderboard
    own_baseline: str
    """The study's baseline, for which the leaderboard may have a substitute."""
    holdout_rows: int
    looks: Sequence[tuple[Look, bool]]
    """Each look, and whether its names still stand for the same models."""
    about: Sequence[str] = ()
    """What the choice is, where its name does not say it."""

    @property
    def choice(self) -> str:
        look = self._deciding_look
        return str(look.choice if look and self._is_overruled else self.board.choice)

    @property
    def recommendation(self) -> tuple[str, str]:
        """Two sentences: what to use, and what it scores."""
        board, look = self.board, self._deciding_look
        if board.comparison is None:
            return f"{_named(board.winner)} is the only candidate with a score.", self._scores()
        is_open = board.comparison.verdict == "undecided" and board.decision.reason == "score"
        if look and (self._is_overruled or (is_open and look.decision.reason == "score")):
            return look.recommendation(_named), self._scores()
        return board.comparison.recommendation(board.decision, _named), self._scores()

    @property
    def cautions(self) -> list[str]:
        board = self.board
        cautions = [each.text for each in board.findings if each.kind != "drift"][:_MOST_FINDINGS]
        if drift := [each for each in board.findings if each.kind == "drift"]:
            columns = [str(each.column) for each in drift if each.column is not None]
            where = f" in {names_text(columns, _named)}" if columns else ""
            cautions.append(f"The new rows are unlike these{where}. {drift[0].remedy}")
        if any(look.contradicts for look in self._paired_looks()):
            cautions.append("The holdout contradicts cross-validation. See “The holdout” below.")
        cautions += filter(None, [board.suspicion])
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
        asked = {f"What is {_named(self.choice)}?": list(self.about)} if self.about else {}
        if self.board.comparison:
            asked["How sure is that?"] = self._how_sure()
            asked["Could another be the best?"] = [self._contenders()]
        return asked | {"What did the holdout say?": self._holdout()}

    @property
    def _deciding_look(self) -> Look | None:
        """The latest look at the pair that the recommendation is about, by the same metric."""
        looks = (each for each in self._paired_looks() if each.metric_key == self.board.metric_key)
        return next(filter(self._is_of_the_lead, looks), None)

    @property
    def _is_overruled(self) -> bool:
        """A look overrules only by favouring the other model for its score."""
        look, lead = self._deciding_look, self.board.comparison
        if look is None or lead is None or look.choice in (None, self.board.choice):
            return False
        return look.decision.reason == "score" and self.board.decision.reason != "cheaper"

    def _is_of_the_lead(self, look: Look) -> bool:
        lead, held = self.board.comparison, look.comparison
        if lead is None or held is None:
            return False
        return {lead.challenger, lead.baseline} == {held.challenger, held.baseline}

    def _scores(self) -> str:
        board, write, lead = self.board, self.board.numbers, self.board.comparison
        scores = {each.name: write.score(each.score) for each in board.standings}
        text = f"In cross-validation its {write.title} is {scores[self.choice]}"
        text += f" per {board.rows_per_score:,.0f} rows" * (board.rows_per_score > 1)
        expected = write.score(board.expected_score)
        if self.choice == board.winner and expected not in ("", scores[self.choice]):
            text += f" ({expected} corrected for selection bias)"
        if lead and self.choice == lead.baseline:
            text += f", against {scores[lead.challenger]} for {_named(lead.challenger)}"
        elif lead:
            text += f", against {scores[lead.baseline]} for the baseline"
        return f"{text}; {write.direction}."

    def _how_sure(self) -> list[str]:
        lead = self.board.comparison
        assert lead is not None
        tried = count(self.board.tried, "candidate")
        if self._is_overruled:
            return [f"Not very: cross-validation alone favours {_named(str(self.board.choice))}."]
        if any(each.contradicts for each in self._paired_looks()):
            return ["Less sure than the figures say, since the holdout disagrees with the folds."]
        if self.board.decision.reason != "score":
            return [f"By {self.board.numbers.title}, the choice hardly matters."]
        if lead.verdict in ("better", "worse"):
            return [f"Luck does not explain the difference, even with {tried} tried."]
        stated = (
            f"By cross-validation, the chance that {_named(lead.challenger)} is better than the "
            f"baseline is {chance(lead.probability)}."
        )
        return [stated, lead.what_would_settle_it]

    def _contenders(self) -> str:
        rivals = [name for name in self.board.contenders if name != self.choice]
        is_close = self.board.decision.reason != "score" and not self._is_overruled
        if is_close and rivals == [self.board.decision.rival]:
            return f"Only {_named(rivals[0])}, and by too little to matter."
        if rivals:
            risk = self.board.numbers.size(self.board.risk)
            loss = f" The expected loss of this choice is {risk} in {self.board.numbers.title}."
            is_known = self.choice == self.board.choice and risk != "inf"
            return f"Yes: {names_text(rivals, _named)} cannot be ruled out." + loss * is_known
        return "No. Cross-validation rules every other candidate out."

    def _holdout(self) -> list[str]:
        if not self.holdout_rows:
            return ["This study set no rows aside, so the answer rests on cross-validation alone."]
        if not self.looks:
            return [f"Nothing yet: its {count(self.holdout_rows, 'row')} have not been looked at."]
        # A look at the choice, or a contradiction, matters more than a later look.
        looks = self._paired_looks()
        looks.sort(key=lambda look: (self.choice not in _names(look), not look.contradicts))
        lines = [
            f"For {' against '.join(map(_named, _names(look)))} by {title_of(look.metric)}, it "
            f"{look.agreement}. {_named(look.name)} scored {look.score_text} there."
            for look in looks[:_MOST_LOOKS]
        ]
        if len(looks) > _MOST_LOOKS:
            lines.append(f"See below for {count(len(looks) - _MOST_LOOKS, 'more look')}.")
        if not any(self.choice in _names(look) for look in looks):
            lines.append(
                f"{_named(self.choice)} has not been compared with another candidate there."
            )
        return list(dict.fromkeys(lines))

    def _paired_looks(self) -> list[Look]:
        """Latest first."""
        return [look for look, is_current in self.looks[::-1] if is_current and look.comparison]


def _names(look: Look) -> list[str]:
    return [look.name, look.comparison.baseline] if look.comparison else []


def _named(name: str) -> str:
    return f"“{name}”"
