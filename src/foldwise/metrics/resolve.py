"""What the user's `scoring` means."""

import inspect
import pickle
from dataclasses import replace
from functools import cache, partial
from typing import Any

from sklearn import metrics

from foldwise.data.errors import FoldwiseError, listing, unknown
from foldwise.data.messages import message
from foldwise.data.rows import Rows
from foldwise.data.table import Table
from foldwise.metrics.costs import cost_metric, is_cost_name
from foldwise.metrics.metric import Metric, TaskKind
from foldwise.metrics.probing import Probe
from foldwise.metrics.stand_in import function_of
from foldwise.metrics.table import METRICS

_DEFAULTS = {"regression": "r2", "classification": "neg_log_loss"}


def resolve_metric(scoring: Any, rows: Rows, table: Table | None = None) -> Metric:
    """The metric that a name, a metric function or a scorer stands for, checked against `rows`.

    `table` holds the features of `rows`. Only a custom scorer reads them.
    """
    if scoring is None:
        scoring = _DEFAULTS[rows.task]
    named = _find_named(scoring, rows.positive)
    if named is not None:
        return _adapt_named(named, rows)
    if isinstance(scoring, str):
        raise unknown("scoring", scoring, _names_for(rows.task))
    _check_is_scorer(scoring)
    custom = Metric(_label(scoring), scorer=scoring, is_named=False, task=task_of_scoring(scoring))
    _check_task(custom, rows)
    probe = Probe(custom, rows, table)
    probe.check()
    return probe.with_traits()


def task_of_scoring(scoring: Any) -> TaskKind | None:
    """The task that `scoring` is meant for, if that is known."""
    named = _find_named(scoring) or next(iter(_made_from(function_of(scoring))), None)
    return named.task if named else None


def _adapt_named(metric: Metric, rows: Rows) -> Metric:
    _check_task(metric, rows)
    if rows.classes is not None:
        _check_classes(metric, rows.classes.tolist(), rows.positive)
        metric = replace(metric, uses_positive=metric.uses_positive and len(rows.classes) <= 2)
    if metric.task != rows.task:
        metric = replace(metric, ranks_like=None)  # It reads the labels, not the probabilities.
    if metric.formula is None:
        Probe(metric, rows, None).check()
    if metric.task != rows.task and metric.scorer is not None:
        # An error between numeric labels moves in steps, whose size depends on the labels.
        probed = Probe(metric, rows, None).with_traits()
        return replace(metric, hits_among=probed.hits_among, hit_scale=probed.hit_scale)
    return metric


@cache
def _named() -> dict[str, Metric]:
    """The rows of the table that the installed scikit-learn can serve, by name."""
    scorers = {name: metrics.get_scorer(name) for name in metrics.get_scorer_names()}
    found = [replace(metric, scorer=scorers.get(metric.name)) for metric in METRICS]
    return {metric.name: metric for metric in found if metric.has_code}


def _find_named(scoring: Any, positive: Any = None) -> Metric | None:
    """The named metric that means the same as `scoring`, if there is one."""
    if is_cost_name(scoring):
        return cost_metric(scoring, positive)
    if isinstance(scoring, str):
        return next((m for m in _named().values() if scoring in (m.name, *m.aliases)), None)
    if inspect.isfunction(scoring):
        return next(iter(_made_from(scoring)), None)
    return next((m for m in _made_from(function_of(scoring)) if _same(m.scorer, scoring)), None)


def _made_from(function: Any) -> list[Metric]:
    """The named metrics whose scorers wrap this function."""
    return [m for m in _named().values() if function and function_of(m.scorer) is function]


def _same(scorer: Any, other: Any) -> bool:
    """Scorers do not define equality, but their pickles hold all their settings."""
    try:
        return pickle.dumps(scorer) == pickle.dumps(other)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False


def _label(scorer: Any) -> str:
    """A custom scorer's name. Stored looks hold it, so it must not change between releases."""
    code = function_of(scorer) or scorer
    name = getattr(code, "__name__", type(code).__name__)
    if isinstance(code, partial) or name == "<lambda>":
        name = "custom_score"
    return f"neg_{name}" if getattr(scorer, "_sign", 1) == -1 else name


def _names_for(task: TaskKind) -> list[str]:
    return sorted(name for name, metric in _named().items() if metric.task == task)


def _check_task(metric: Metric, rows: Rows) -> None:
    task = rows.task
    has_numeric_labels = rows.classes is not None and rows.classes.dtype.kind in "biuf"
    if metric.task in (None, task) or has_numeric_labels:
        return
    raise FoldwiseError(
        message(
            "The scoring {name!r} does not suit this {kind} study{why}. Set {task} if that is the "
            "wrong task, or choose from {names}.",
            name=metric.name,
            kind=task,
            why="" if rows.classes is None else ", whose labels are not numbers",
            names=listing(_names_for(task), most=60),
        )
    )


def _check_classes(metric: Metric, classes: list[Any], positive: Any) -> None:
    if metric.needs_two_classes and len(classes) > 2:
        related = _made_from(function_of(metric.scorer))
        others = [each.name for each in related if not each.needs_two_classes]
        raise FoldwiseError(
            f"The scoring {metric.name!r} is for two classes, and the target has {len(classes)}. "
            f"Choose from {listing([*others, 'neg_log_loss', 'accuracy', 'balanced_accuracy'])}."
        )
    if metric.last_class_is_positive and positive not in (1, max(classes)):
        raise FoldwiseError(
            message(
                "The scoring {name!r} always takes the last class as positive. Leave {positive} "
                "out, or make the target True for your class.",
                name=metric.name,
            )
        )


def _check_is_scorer(scoring: Any) -> None:
    if not callable(scoring):
        raise FoldwiseError(
            f"scoring must be one scorer, or its name such as 'r2', not a {type(scoring).__name__}."
            " To see several metrics, pass a list as scoring= to leaderboard() or report()."
        )
    try:
        parameters = list(inspect.signature(scoring).parameters.values())
    except ValueError:  # Some built-in functions have no signature.
        parameters = []
    placed = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p for p in placed if p.default is p.empty]
    # A scorer takes (model, X, y), and a metric function takes (y_true, y_pred, ...).
    takes_table = len(placed) >= 3 and placed[1].name.lower().startswith("x")
    if takes_table or (len(required) == 3 and not placed[0].name.lower().startswith("y")):
        return
    name = getattr(scoring, "__name__", "metric").replace("<lambda>", "metric")
    raise FoldwiseError(
        f"scoring is a bare function, which does not say whether higher is better. Pass "
        f"sklearn.metrics.make_scorer({name}), or for a loss "
        f"make_scorer({name}, greater_is_better=False)."
    )
