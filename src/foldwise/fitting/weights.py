"""Getting sample weights to the estimator that predicts, through whatever wraps it."""

import inspect
from collections.abc import Iterator
from functools import cache

from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

from foldwise.data.errors import FoldwiseError
from foldwise.fitting.models import Model, attributes, last_step, library_of, name_of, parts

WEIGHT = "sample_weight"
# They hand their fit's keywords, as they come, to the one estimator that they wrap.
_PASS_THROUGH = ("TransformedTargetRegressor", "RFE", "Trimmed", "EarlyStopping")
# They draw rows by weight, so their members need not take weights.
_RESAMPLE = ("BaggingRegressor", "BaggingClassifier", "AdaBoostRegressor")


def route_weights(model: Model) -> tuple[str, bool]:
    """The keyword by which `fit` takes weights, and whether metadata routing must be on for it.

    With routing, this sets the requests on `model`, which must be a private copy.
    """
    is_on = get_config()["enable_metadata_routing"]
    keyword = _keyword(model)
    if keyword and not (is_on and _members(model)):
        return keyword, is_on
    lacking = [leaf for leaf in _predictors(model) if not _takes_weights(leaf)]
    if not lacking and _request_weights(model):
        return WEIGHT, True
    if keyword:
        return keyword, False
    raise FoldwiseError(
        f"{name_of(lacking[0] if lacking else last_step(model))} cannot take sample_weight in "
        "its fit. Choose a model that can, or leave the weights out."
    )


def _keyword(model: Model) -> str | None:
    """The keyword without metadata routing, if there is one."""
    if isinstance(model, Pipeline):
        name, step = model.steps[-1]
        inner = _keyword(step)
        return inner and f"{name}__{inner}"
    members = _members(model)
    if not members or name_of(model) in _RESAMPLE:
        return WEIGHT if _takes_weights(model) else None
    if name_of(model) == "Trimmed" and WEIGHT in _fit_parameters(model.__class__):
        return WEIGHT if _keyword(members[0]) else None
    if name_of(model) in _PASS_THROUGH or name_of(model).endswith("SearchCV"):
        return _keyword(members[0])
    # The others need routing, unless they name the weights and their members take that name.
    is_named = WEIGHT in _fit_parameters(model.__class__) or name_of(model).startswith(
        ("Voting", "Stacking")
    )
    return WEIGHT if is_named and all(_keyword(each) == WEIGHT for each in members) else None


def _members(model: Model) -> list[Model]:
    """The predictors directly inside a meta-estimator whose ways we know."""
    if isinstance(model, Pipeline):
        return [model.steps[-1][1]]
    if library_of(model) not in ("sklearn", "imblearn", "foldwise"):
        return []
    own = attributes(model)
    named = [pair[1] for pair in own.get("estimators") or ()]
    single = [own.get(name) for name in ("estimator", "regressor", "model", "final_estimator")]
    return [each for each in named + single if hasattr(each, "fit")]


def _predictors(model: Model) -> Iterator[Model]:
    members = _members(model)
    if not members:
        yield model
    for member in members:
        yield from _predictors(member)


def _takes_weights(model: Model) -> bool:
    if not hasattr(model, "fit"):
        return False
    names = _fit_parameters(model.__class__)
    return WEIGHT in names or ("**" in names and library_of(model) != "sklearn")


@cache
def _fit_parameters(kind: type[Model]) -> set[str]:
    found = inspect.signature(kind.fit).parameters.values() if hasattr(kind, "fit") else ()
    return {"**" if each.kind is each.VAR_KEYWORD else each.name for each in found}


def _request_weights(model: Model) -> bool:
    """Have predictors ask for weights and other steps decline them, where the user has not said."""
    predictors = {id(leaf) for leaf in _predictors(model)}
    with config_context(enable_metadata_routing=True):
        try:
            for part in parts(model):
                for method in ("fit", "score"):
                    _request(part, method, id(part) in predictors)
            routing = get_routing_for_object(model)
        except NotImplementedError:
            return False
        return isinstance(routing, MetadataRouter) and bool(routing.consumes("fit", [WEIGHT]))


def _request(part: Model, method: str, is_predictor: bool) -> None:
    set_request = getattr(part, f"set_{method}_request", None)
    if set_request and isinstance(part, Pipeline):  # Its score names the weights itself.
        set_request(sample_weight=True)
    elif set_request and not _members(part):
        requests = getattr(getattr(get_routing_for_object(part), method, None), "requests", {})
        if WEIGHT in requests and (is_predictor or requests[WEIGHT] is None):
            set_request(sample_weight=is_predictor)
