"""Run a search, and keep it as a candidate."""

from typing import Any

from foldwise.analyses.search.compute import best_trial, search_of
from foldwise.analyses.search.result import Search
from foldwise.data.errors import notice, unknown
from foldwise.engine.adding import base_of_sweep
from foldwise.engine.blending import add_blend
from foldwise.engine.learned_blends import add_learned_blend, can_be_blended
from foldwise.engine.masks import Ignore
from foldwise.engine.scoring import check_not_freed
from foldwise.engine.search.budget import Budget
from foldwise.engine.search.job import Request
from foldwise.engine.search.run import run_searches
from foldwise.engine.session import Session
from foldwise.engine.trials import verdicts_as_asked
from foldwise.store.records import SweepRecord

_CHOICES = ("blend", "best")


def search(
    session: Session,
    name: str,
    space: Any,
    n_iter: int | None,
    budget: Budget,
    scoring: Any,
    ignore: Ignore,
) -> Search:
    base, recipe = base_of_sweep(session, name, verify_again=scoring is None and ignore is None)
    [found] = run_searches(session, [Request(base, recipe, space, n_iter)], budget, scoring, ignore)
    return search_of(session, *found)


def keep(session: Session, name: str, record: SweepRecord, values: Any) -> None:
    """A learned blend of the finished trials or, for "best", the best of them."""
    if not isinstance(values, str) or values not in _CHOICES:
        raise unknown("values for a search", values, _CHOICES)
    if values == "blend":
        if keep_blend(session, name, record):
            return
        notice(f"A blend needs probabilities, which these trials lack. {name!r} is the best one.")
    registry = session.registry()
    best = best_trial(verdicts_as_asked(session, registry, record), record)
    add_blend(session, registry, name, [best])


def keep_blend(session: Session, name: str, record: SweepRecord) -> bool:
    """False if the trials are classifiers without probabilities."""
    registry = session.registry()
    verdicts = verdicts_as_asked(session, registry, record)
    finished = list(filter(None, registry.trials_of(record)))
    for each in finished:
        check_not_freed(each)
    n_folds = session.setup.folds_in(verdicts.view.repeats)
    scored = filter(verdicts.can_be_scored, finished)
    if pool := [each for each in scored if can_be_blended(session, each.key, n_folds)]:
        add_learned_blend(session, registry, name, pool, verdicts.view, [record])
    return bool(pool)
