"""Passing sample weights to the estimator that predicts, through whatever wraps it."""

import inspect
from collections.abc import Iterator
from functools import cache
from typing import Any

from sklearn import config_context, get_config
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

from foldwise.data.errors import FoldwiseError
from foldwise.fitting.adapters.base import Model, classes, library_of
from foldwise.fitting.copying import deep_copy
from foldwise.fitting.early_stopping import EarlyStopping
from foldwise.fitting.models import (
    Wrapper,
    is_search,
    is_stack,
    is_voting,
    last_step,
    members_in,
    name_of,
    parts,
    settings_of,
    steps_of,
    transforms_target,
)
from foldwise.fitting.sample import WEIGHT

_ANY_KEYWORD = "**"


def route_weights(model: Model) -> tuple[str, bool]:
    """The keyword by which `fit` takes weights, and whether metadata routing must be on for it.

    With routing, this sets the requests on `model`, which must be a private copy.
    """
    weighted = list(_with_members(model))
    for part in weighted:
        _refuse_samplers(part)
    is_on = get_config()["enable_metadata_routing"]
    keyword = _keyword(model)
    if keyword and not (is_on and _members(model)):
        return keyword, is_on
    lacking = [part for part in weighted if not _members(part) and not _takes_weights(part)]
    if not lacking and _request_weights(model):
        return WEIGHT, True
    if keyword:
        return keyword, False
    raise FoldwiseError(
        f"{name_of(lacking[0] if lacking else last_step(model))} cannot take sample_weight in "
        "its fit, or cannot pass it on. Choose a model that can, or leave the weights out."
    )


def _refuse_samplers(model: Model) -> None:
    for step in steps_of(model)[:-1]:
        if step.is_sampler:
            raise FoldwiseError(
                f"{name_of(step.estimator)} adds or removes rows, so sample_weight cannot pass "
                "through it. Use class_weight in its place, or leave the weights out."
            )


def _keyword(model: Model) -> str | None:
    """The keyword that works without metadata routing, if there is one."""
    if isinstance(model, Pipeline):
        last = steps_of(model)[-1]
        inner = _keyword(last.estimator)
        return inner and last.prefix + inner
    members = _members(model)
    if not members or _draws_rows_by_weight(model):
        return WEIGHT if _takes_weights(model) else None
    if isinstance(model, Wrapper):
        route_weights(deep_copy(model.model))  # It does this in each fit, so refuse now.
        return WEIGHT
    if _passes_keywords_on(model):
        return _keyword(members[0])
    # The others need routing, unless they name the weights and their members take that name.
    is_named = WEIGHT in _fit_parameters(model.__class__) or is_voting(model) or is_stack(model)
    return WEIGHT if is_named and all(_keyword(each) == WEIGHT for each in members) else None


def _draws_rows_by_weight(model: Model) -> bool:
    names = "BaggingRegressor", "BaggingClassifier", "AdaBoostRegressor"
    return isinstance(model, classes("sklearn.ensemble", *names))


def _passes_keywords_on(model: Model) -> bool:
    own = classes("foldwise.search_cv.estimator", "SearchCV")
    is_listed = type(model) in (EarlyStopping, *own, *classes("sklearn.feature_selection", "RFE"))
    return is_listed or is_search(model) or transforms_target(model)


def _members(model: Model) -> list[Model]:
    """The predictors directly inside a meta-estimator from a library that we know."""
    if isinstance(model, Pipeline):
        return [last_step(model)]
    is_known = library_of(model) in ("sklearn", "imblearn", "foldwise")
    if not is_known or isinstance(model, FrozenEstimator):
        return []
    own = settings_of(model) | _default_member(model)
    final = own.get("final_estimator")
    return members_in(own) + ([final] if hasattr(final, "fit") else [])


def _default_member(model: Model) -> dict[str, Model]:
    """The member that scikit-learn would create during the fit, too late to request weights."""
    from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV  # It is slow.

    if transforms_target(model) and model.regressor is None:
        return {"regressor": LinearRegression()}
    if is_stack(model) and model.final_estimator is None:
        return {"final_estimator": LogisticRegression() if is_classifier(model) else RidgeCV()}
    return {}


def _with_members(model: Model) -> Iterator[Model]:
    """The model and its members, at any depth: everything that the weights must pass through."""
    yield model
    for member in _members(model):
        yield from _with_members(member)


def _takes_weights(model: Model) -> bool:
    names = _fit_parameters(model.__class__)
    # In scikit-learn, further keywords are for routing. A frozen estimator ignores them.
    takes_any = library_of(model) != "sklearn" or isinstance(model, FrozenEstimator)
    return WEIGHT in names or (_ANY_KEYWORD in names and takes_any)


@cache
def _fit_parameters(kind: type[Model]) -> set[str]:
    found = inspect.signature(kind.fit).parameters.values() if hasattr(kind, "fit") else ()
    return {_ANY_KEYWORD if each.kind is each.VAR_KEYWORD else each.name for each in found}


def _request_weights(model: Model) -> bool:
    """Make predictors ask for weights and other steps decline them, unless the user has chosen."""
    for part in list(parts(model)):
        if default := _default_member(part):
            part.set_params(**default)
        if type(part) is TargetEncoder:
            part.__class__ = _UnroutedTargetEncoder
    weighted = {id(part) for part in _with_members(model)}
    with config_context(enable_metadata_routing=True):
        try:
            for part in parts(model):
                if not isinstance(part, FrozenEstimator):
                    is_weighted = id(part) in weighted
                    _request(part, "fit", is_weighted)
                    _request(part, "score", is_weighted or isinstance(part, Pipeline))
                    _request_for_scorer(part, is_weighted)
            routing = get_routing_for_object(model)
        except NotImplementedError:
            return False
        return isinstance(routing, MetadataRouter) and bool(routing.consumes("fit", [WEIGHT]))


def _request(part: Model, method: str, is_weighted: bool) -> None:
    set_request = getattr(part, f"set_{method}_request", None)
    if set_request is None or WEIGHT not in inspect.signature(set_request).parameters:
        return
    if is_weighted or _requests(part, method).get(WEIGHT) is None:
        set_request(sample_weight=is_weighted)


def _request_for_scorer(part: Model, is_weighted: bool) -> None:
    """An estimator that tunes itself also scores with the weights, where its metric can."""
    if library_of(part) != "sklearn" or "scoring" not in settings_of(part):
        return
    if not isinstance(get_routing_for_object(part), MetadataRouter):
        return
    scoring = part.scoring
    # These create their default scorer during the fit, too late to request weights.
    creates_scorer = (
        *classes("sklearn.feature_selection", "RFECV"),
        *classes("sklearn.linear_model", "LogisticRegressionCV"),
    )
    if isinstance(part, creates_scorer) and scoring in (None, "warn"):
        scoring = "accuracy" if is_classifier(part) else "r2"
    if isinstance(scoring, list | tuple):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        part.scoring = {name: _scorer(each, is_weighted) for name, each in scoring.items()}
    else:
        part.scoring = _scorer(scoring, is_weighted)


def _scorer(scoring: Any, is_weighted: bool) -> Any:
    scorer = get_scorer(scoring)
    if hasattr(scorer, "set_score_request") and _requests(scorer, "score").get(WEIGHT) is None:
        takes_weights = (
            WEIGHT in inspect.signature(getattr(scorer, "_score_func", scorer)).parameters
        )
        scorer.set_score_request(sample_weight=is_weighted and takes_weights)
    return scorer


def _requests(consumer: Any, method: str) -> dict[str, Any]:
    return getattr(getattr(get_routing_for_object(consumer), method, None), "requests", {})


class _UnroutedTargetEncoder(TargetEncoder):
    """With routing on, scikit-learn 1.9's target encoder raises unless it is given groups."""

    def fit_transform(self, X: Any, y: Any, **params: Any) -> Any:
        is_routed = get_config()["enable_metadata_routing"] and bool(params)
        with config_context(enable_metadata_routing=is_routed):
            return super().fit_transform(X, y, **params)
