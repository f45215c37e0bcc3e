"""What `run` does once its models are fitted: the searches of --tune, and the blend."""

from collections.abc import Sequence
from importlib.util import find_spec

from foldwise.cli.loading import LoadedStudy
from foldwise.cli.spaces import stock_space
from foldwise.cli.specs import Spec
from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.data.text import unused_name
from foldwise.engine.arguments import read_time_budget
from foldwise.engine.search.budget import Budget
from foldwise.engine.search.built_in import built_in_space
from foldwise.engine.search.job import Request
from foldwise.engine.search.run import run_searches
from foldwise.study import Study, session_of

# Each with its share of the time, and the most settings that are worth trying.
_TUNED = {
    "lightgbm": (4, None),
    "kernel": (1.5, 40),
    "splines": (0.7, 12),
    "linear": (0.3, 6),
    "extra_trees": (1.5, 12),
    "catboost": (2, None),
}
_OPTIONAL = ("lightgbm", "catboost")


def tune_models(
    loaded: LoadedStudy, given: Sequence[Spec] | None, seconds: float, spent: float
) -> None:
    """The time that the command has `spent` counts, but the searches get at least half."""
    budget = Budget(read_time_budget(seconds), spent=min(spent, seconds / 2))
    requests = _stock_requests(loaded) if given is None else _given_requests(loaded, given)
    run_searches(session_of(loaded.study), requests, budget)


def _stock_requests(loaded: LoadedStudy) -> list[Request]:
    """scikit-learn's booster stands in where LightGBM is missing."""
    requests = []
    for name, (share, most) in _TUNED.items():
        if name in _OPTIONAL and not find_spec(name):
            if name != "lightgbm":
                continue
            name = "booster"
        base, recipe = loaded.register(Spec(name, name))
        space = stock_space(name, recipe, session_of(loaded.study))
        requests.append(Request(base, recipe, space, most, share))
    return requests


def _given_requests(loaded: LoadedStudy, specs: Sequence[Spec]) -> list[Request]:
    """Each in its built-in space. One that has none stays as it is."""
    session, requests, left_out = session_of(loaded.study), [], []
    for spec in specs:
        base, recipe = session.added[spec.name]
        try:
            space = stock_space(spec.stock_name, recipe, session)
            if space is None:
                built_in_space(recipe, session.table, session.setup)
        except FoldwiseError:
            left_out.append(spec.name)
        else:
            requests.append(Request(base, recipe, space))
    if not requests:
        raise FoldwiseError(
            f"--tune has no built-in space for {listing(left_out)}. Leave it out, and give the "
            "values to try to `foldwise search`."
        )
    for name in left_out:
        notice(f"{name!r} has no built-in space, so --tune leaves it as it is.")
    return requests


def blend_everything(study: Study) -> list[str]:
    """The blend's name, if there is anything to blend. It never replaces a model."""
    names = session_of(study).store.names.read_all()
    name = unused_name("blend", {name for name, own in names.items() if own.added})
    try:
        study.blend(name, weights="learned")
    except FoldwiseError as error:
        notice(f"There is no blend. {error}")
        return []
    return [name]
