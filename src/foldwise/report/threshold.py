"""What the top of the page says about a recommended model that has a decision threshold."""

from typing import Any

from foldwise.analyses.compare import comparison_of, unequal_thresholds
from foldwise.analyses.numbers import percent
from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.thresholds import for_class
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate


def about_threshold(session: Session, choice: str, baseline: str, scoring: Any) -> list[str]:
    """The model and the rule behind a kept threshold, and whether the baseline has one too."""
    registry = session.registry()
    chosen, other = registry.get(choice), registry.get(baseline)
    if not chosen.origin.threshold:
        return []
    (response, value), rows = chosen.origin.threshold, session.setup.rows
    [model] = registry.weights_of(chosen)
    share = (session.scoring.predictions(chosen).predict == rows.positive_position).mean()
    what = "probability" if response == "proba" else "decision value"
    value = for_class(rows.positive_position, value, response)
    rule = (
        f"It is “{model}”, which calls a row “{rows.positive}” from a {what} of {value:.3g}. "
        f"That is {share:.0%} of the rows."
    )
    verdicts = Verdicts(session, registry, [chosen, other], scoring)
    if verdicts.view.metric.ignores_labels:
        return [rule, *_effect(session, registry, chosen)]
    return [rule, *unequal_thresholds(verdicts, chosen, other)]


def _effect(session: Session, registry: Registry, chosen: Candidate) -> list[str]:
    """By the metric that the thresholds were tried with, since the report's shows no effect."""
    if (metric := registry.metric_of_threshold(chosen)) is None:
        return []
    usual = registry.candidates[chosen.origin.parents[0]]
    try:
        result = comparison_of(Verdicts(session, registry, [chosen, usual], metric), chosen, usual)
    except StoreError:
        raise
    except FoldwiseError:  # The scorer's code is not at hand, which the sweep's section says.
        return []
    write = result.numbers
    return [
        f"In cross-validation, the threshold changes its {write.title} from "
        f"{write.score(result.baseline_score)} to {write.score(result.challenger_score)}; "
        f"{write.direction}. The {percent(result.level)} interval of that change is "
        f"{write.span(*result.interval)}."
    ]
