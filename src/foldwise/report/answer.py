"""The top of the page: the answer in plain words."""

from foldwise.report.contents import Contents
from foldwise.results import Leaderboard, Look
from foldwise.results.phrases import count, some

_MOST_LOOKS = 3
_FINDINGS = {
    "better": "is better than",
    "worse": "is worse than",
    "equivalent": "is no different from",
    "undecided": "cannot be told apart from",
}


def headline(board: Leaderboard) -> str:
    winner, baseline = board.winner, board.baseline
    others = [each for each in board.standings if each.name != baseline]
    if not others:
        return f"{winner} is the only candidate with a score"
    if all(each.verdict == "worse" for each in others):
        return f"The baseline, {baseline}, is better than every other candidate"
    if winner == baseline or others[0].verdict == "equivalent":
        return f"Nothing beats the baseline, {baseline}"
    if others[0].verdict == "better":
        return f"{winner} is better than the baseline, {baseline}"
    return f"{winner} scores highest, but its lead over {baseline} may be luck"


def questions(contents: Contents) -> dict[str, list[str]]:
    """What a reader would ask, each with its answer."""
    board, asked = contents.leaderboard, {}
    if len(board.standings) > 1:
        asked["Is anything really better than the baseline?"] = _against_baseline(board)
        asked["Who could be the best?"] = [_contenders(board)]
    return asked | {"What did the holdout say?": _holdout(contents)}


def _against_baseline(board: Leaderboard) -> list[str]:
    better = [each.name for each in board.standings if each.verdict == "better"]
    allowance = f"allowing for the {count(board.tried, 'candidate')} tried"
    if better:
        return [f"Yes: {some(better, 3)}. That is more than luck explains, {allowance}."]
    if any(each.verdict == "undecided" for each in board.standings):
        return [f"Not that this data can show, {allowance}. A small gain is not ruled out."]
    return ["No. Every other candidate is worse, or predicts the same."]


def _contenders(board: Leaderboard) -> str:
    rivals = [name for name in board.contenders if name != board.winner]
    if not rivals:
        return f"Only {board.winner}. Every other candidate is ruled out."
    return f"{board.winner} scores highest, but {some(rivals, 4)} could be as good."


def _holdout(contents: Contents) -> list[str]:
    if not contents.holdout_rows:
        return ["This study set no rows aside, so the answer rests on cross-validation alone."]
    if not contents.looks:
        return [f"Nothing yet: its {count(contents.holdout_rows, 'row')} have not been looked at."]
    winner = contents.leaderboard.winner
    looks = [each for each in contents.looks if each.comparison]
    looks = [each for each in looks if each not in contents.outdated_looks]
    # A contradiction or a word on the winner matters more than a later look.
    looks.sort(key=lambda look: (not look.contradicts, look.name != winner, -look.number))
    lines = list(map(_finding, looks[:_MOST_LOOKS]))
    if len(looks) > _MOST_LOOKS:
        lines.append(f"See below for {count(len(looks) - _MOST_LOOKS, 'more look')}.")
    if not any(
        winner in (each.name, each.comparison and each.comparison.baseline) for each in looks
    ):
        lines.append(f"{winner} has not been compared with another candidate there.")
    return lines


def _finding(look: Look) -> str:
    held = look.comparison
    assert held is not None
    line = f"{held.challenger} {_FINDINGS[held.verdict or 'undecided']} {held.baseline} there."
    return line + " That contradicts cross-validation." * look.contradicts
