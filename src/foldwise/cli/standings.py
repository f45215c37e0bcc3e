"""What `run` and `add` print once their models are fitted."""

from collections.abc import Mapping, Sequence

import foldwise as fw
from foldwise.cli.console import Answer
from foldwise.cli.gate import Gate


def standings(
    study: "fw.Study",
    challengers: Sequence[str],
    failed: Mapping[str, str],
    gate: Gate,
    blends: Sequence[str] = (),
    ends_with_choice: bool = False,
) -> Answer:
    """The leaderboard, then the verdict on the best challenger; under a gate, on each.

    `blends` are compared too, but need not pass the gate.
    """
    leaderboard = study.leaderboard(margin=gate.margin)
    board = Answer.of(study, leaderboard)
    comparisons = {
        name: study.compare(name, study.baseline, margin=gate.margin)
        for name in (*challengers, *blends)
        if name not in failed and name != study.baseline
    }
    first = leaderboard.choice
    if ends_with_choice and (lead := leaderboard.comparison) and not gate.require:
        first = lead.challenger
        comparisons[lead.challenger] = lead  # It may be a trial, and must not contradict the table.
    ranked = sorted(
        comparisons.values(),
        key=lambda each: (each.challenger != first, -each.difference),
    )
    verdicts = [Answer.of(study, comparison) for comparison in ranked]
    shown = verdicts if gate.require else verdicts[:1]
    data = {
        "leaderboard": board.data,
        "comparison": verdicts[0].data if verdicts else None,
        "comparisons": [verdict.data for verdict in verdicts],
        "failed": dict(failed),
    }
    # A challenger that failed, or stands in for a failed baseline, has none and fails the gate.
    unmet = gate.unmet({name: comparisons.get(name) for name in challengers})
    return Answer("\n\n".join(each.text for each in [board, *shown]), data, unmet)
