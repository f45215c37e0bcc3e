"""What the user's `scoring` means."""

import inspect
import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, cast

from sklearn import metrics

from foldwise.data.errors import FoldwiseError, listing, unknown
from foldwise.data.rows import Rows

Task = Literal["regression", "classification"]

_FOR_VALUES = re.compile(r"r2|explained_variance|.*_error(_score)?|.*_deviance")
_USES_POSITIVE = {"f1", "precision", "recall", "jaccard", "average_precision"}
_RATIOS = {"positive_likelihood_ratio", "neg_negative_likelihood_ratio"}
_TWO_CLASSES = _USES_POSITIVE | _RATIOS | {"roc_auc"}
_UNBOUNDED = {"positive_likelihood_ratio", "mutual_info_score"}
_RANKINGS = {"roc_auc", "average_precision", "top_k_accuracy"}
_OF_PROBABILITIES = re.compile(r"roc_auc_.*|.*(log_loss|brier).*")


@dataclass(frozen=True)
class Metric:
    """A way to score predictions; higher is better."""

    name: str
    scorer: Callable[..., float] = field(repr=False)
    is_named: bool = True
    """Whether `name` alone gives this metric again."""

    @classmethod
    def without_code(cls, name: str, traits: dict[str, Any]) -> "Metric":
        """A custom scorer as a stored study knows it. `traits` is empty for format version 1."""
        return cls(name, cast(Any, None), is_named=False)

    def traits(self) -> dict[str, Any]:
        """What `without_code` needs to give the same intervals, as JSON values."""
        return {}

    @property
    def has_code(self) -> bool:
        return self.scorer is not None

    @property
    def uses_positive(self) -> bool:
        return self.is_named and self.name in _USES_POSITIVE

    @property
    def perfect(self) -> float | None:
        """The best possible score, if it is known."""
        if not self.is_named or self.name in _UNBOUNDED:
            return None
        return 0.0 if self.name.startswith("neg_") else 1.0

    @property
    def hits_among(self) -> str | None:
        """For a metric of predicted classes: whether it weighs all "rows" alike, or "classes"."""
        if self.responses != ("predict",) or _FOR_VALUES.fullmatch(self.name):
            return None
        return "rows" if self.name == "accuracy" or self.name.endswith("_micro") else "classes"

    @property
    def responses(self) -> tuple[str, ...]:
        """The fields of `Predictions` of which it needs one; empty if unknown."""
        if not self.is_named:
            return ()
        if self.name in _RANKINGS:
            return ("decision", "proba")
        return ("proba",) if _OF_PROBABILITIES.fullmatch(self.name) else ("predict",)


def resolve_metric(scoring: Any, rows: Rows) -> Metric:
    """The metric that a name, a metric function or a scorer stands for, checked against `rows`."""
    task: Task = "regression" if rows.classes is None else "classification"
    if scoring is None:
        scoring = "r2" if task == "regression" else "neg_log_loss"
    name = _name_of(scoring)
    if name is None:
        _check_is_scorer(scoring)
        if task_of_scoring(scoring) not in (None, task):
            raise _wrong_task(_label(scoring), task)
        return Metric(_label(scoring), scoring, is_named=False)
    if name not in metrics.get_scorer_names():
        raise unknown("scoring", name, _names_for(task))
    if name not in _names_for(task):
        raise _wrong_task(name, task)
    if name in _TWO_CLASSES and rows.classes is not None and len(rows.classes) > 2:
        others = [each for each in _names_for(task) if each.startswith(f"{name}_")]
        raise FoldwiseError(
            f"The scoring {name!r} is for two classes, and the target has {len(rows.classes)}. "
            f"Choose from {listing([*others, 'neg_log_loss', 'accuracy', 'balanced_accuracy'])}."
        )
    if name in _RATIOS and rows.classes is not None and rows.positive not in (1, rows.classes[-1]):
        raise FoldwiseError(
            f"The scoring {name!r} always takes the last class as positive. Leave positive= out, "
            "or make the target True for your class."
        )
    return Metric(name, metrics.get_scorer(name))


def task_of_scoring(scoring: Any) -> Task | None:
    """The task that `scoring` is for, if that can be told."""
    name = _name_of(scoring)
    if name is None and (made := _made_from(scoring)):
        name = _functions().get(made)
    tasks: tuple[Task, ...] = ("regression", "classification")
    return next((task for task in tasks if name in _names_for(task)), None)


def _wrong_task(name: str, task: Task) -> FoldwiseError:
    return FoldwiseError(
        f"The scoring {name!r} does not suit this {task} study. Set task=, if that is wrong, or "
        f"choose from {listing(_names_for(task), most=60)}."
    )


@cache
def _names_for(task: Task) -> list[str]:
    # The "_samples" scorers are for several labels a row.
    names = [name for name in metrics.get_scorer_names() if not name.endswith("_samples")]
    return [name for name in names if bool(_FOR_VALUES.fullmatch(name)) == (task == "regression")]


def _made_from(scorer: Any) -> str | None:
    """The name of the function inside a `make_scorer` object, which only its repr shows."""
    found = re.match(r"make_scorer\((\w+)", repr(scorer))
    return found[1] if found else None


@cache
def _functions() -> dict[str | None, str]:
    """For the name of each metric function, the shortest name of a scorer made from it."""
    names = sorted(metrics.get_scorer_names(), key=len, reverse=True)
    return {_made_from(metrics.get_scorer(name)): name for name in names}


def _name_of(scoring: Any) -> str | None:
    """The scorer name that means the same as `scoring`, if there is one."""
    if isinstance(scoring, str):
        return scoring
    if inspect.isfunction(scoring):
        is_theirs = getattr(metrics, scoring.__name__, None) is scoring
        return _functions().get(scoring.__name__) if is_theirs else None
    name = _named_reprs().get(repr(scoring))
    try:
        # A user's function may share a name with scikit-learn's; a pickle also holds its module.
        same = name and pickle.dumps(scoring) == pickle.dumps(metrics.get_scorer(name))
    except (pickle.PicklingError, AttributeError):
        return None
    return name if same else None


@cache
def _named_reprs() -> dict[str, str]:
    return {repr(metrics.get_scorer(name)): name for name in metrics.get_scorer_names()}


def _label(scorer: Any) -> str:
    name = _made_from(scorer) or getattr(scorer, "__name__", type(scorer).__name__)
    if name in ("<lambda>", "partial", "functools", "_Scorer"):
        name = "custom_score"
    return f"neg_{name}" if "greater_is_better=False" in repr(scorer) else name


def _check_is_scorer(scoring: Any) -> None:
    if not callable(scoring):
        raise FoldwiseError(
            f"scoring must be one scorer, or its name such as 'r2', not a {type(scoring).__name__}."
            " To see another metric later, pass scoring= to compare() or leaderboard()."
        )
    parameters = inspect.signature(scoring).parameters.values()
    placed = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p for p in placed if p.default is p.empty]
    takes_table = len(placed) >= 3 and placed[1].name.lower().startswith("x")
    if takes_table or (len(required) == 3 and not placed[0].name.lower().startswith("y")):
        return
    name = getattr(scoring, "__name__", "metric").replace("<lambda>", "metric")
    raise FoldwiseError(
        f"scoring is a bare function, which does not say whether higher is better. Pass "
        f"sklearn.metrics.make_scorer({name}), or for a loss "
        f"make_scorer({name}, greater_is_better=False)."
    )
