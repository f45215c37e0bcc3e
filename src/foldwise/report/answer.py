"""The top of the page: the answer in plain words. Names are quoted, since they may hold commas."""

from collections.abc import Iterable

from foldwise.report.contents import Contents
from foldwise.results import Comparison, Leaderboard, Look
from foldwise.results.phrases import count, some

_MOST_LOOKS = _MOST_NAMES = 3
_FINDINGS = {
    "better": "is better than",
    "worse": "is worse than",
    "equivalent": "is no different from",
    "undecided": "cannot be told apart from",
}


def headline(contents: Contents) -> str:
    if not contents.comparisons:
        return f"“{contents.leaderboard.winner}” is the only candidate with a score"
    lead = contents.comparisons[0]
    pair = {lead.challenger, lead.baseline}
    is_disputed = any(look.contradicts for look, held in _looks(contents) if _names(held) == pair)
    return _finding(contents.leaderboard, lead) + ". The holdout disagrees" * is_disputed


def questions(contents: Contents) -> dict[str, list[str]]:
    """What a reader would ask, each with its answer."""
    board, asked = contents.leaderboard, {}
    if len(board.standings) > 1:
        asked["Is anything really better?"] = [_against_baseline(board)]
        asked["Who could be the best?"] = [_contenders(board)]
    return asked | {"What did the holdout say?": _holdout(contents)}


def _finding(board: Leaderboard, lead: Comparison) -> str:
    """`lead` is about the highest score other than the baseline's."""
    verdicts = {each.verdict for each in board.standings if each.name != board.baseline}
    if lead.verdict == "better":
        return f"“{lead.challenger}” is better than the baseline, “{lead.baseline}”"
    if lead.verdict == "undecided" and lead.difference > 0:
        return f"“{lead.challenger}” scores highest, but its lead over the baseline may be luck"
    if verdicts == {"worse"}:
        return f"The baseline, “{lead.baseline}”, is better than every other candidate"
    return f"Nothing is shown to beat the baseline, “{lead.baseline}”"


def _against_baseline(board: Leaderboard) -> str:
    better = [each.name for each in board.standings if each.verdict == "better"]
    allowance = f"allowing for the {count(board.tried, 'candidate')} tried"
    if better:
        return f"Yes: {_listed(better)}. Luck does not explain the gain, {allowance}."
    if any(each.verdict == "undecided" for each in board.standings):
        return f"Not that this data can show, {allowance}. That does not rule a gain out."
    return "No. Every other candidate is worse than the baseline, or predicts the same."


def _contenders(board: Leaderboard) -> str:
    rivals = [name for name in board.contenders if name != board.winner]
    if not rivals:
        return f"Only “{board.winner}”. Every other candidate is ruled out."
    return f"“{board.winner}” scores highest, but {_listed(rivals)} could be as good."


def _holdout(contents: Contents) -> list[str]:
    if not contents.holdout_rows:
        return ["This study set no rows aside, so the answer rests on cross-validation alone."]
    if not contents.looks:
        return [f"Nothing yet: its {count(contents.holdout_rows, 'row')} have not been looked at."]
    winner, looks = contents.leaderboard.winner, _looks(contents)[::-1]
    # A word on the winner, or a contradiction, matters more than a later look.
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


def _looks(contents: Contents) -> list[tuple[Look, Comparison]]:
    """Those that compare two of today's candidates."""
    looks = (look for look in contents.looks if look not in contents.outdated_looks)
    return [(look, look.comparison) for look in looks if look.comparison]


def _names(comparison: Comparison) -> set[str]:
    return {comparison.challenger, comparison.baseline}


def _listed(names: Iterable[str]) -> str:
    return some((f"“{name}”" for name in names), _MOST_NAMES)
