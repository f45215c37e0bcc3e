"""Whether stored predictions still hold for a recipe with user code in it.

Such code may read things that no key can see, such as files or `sys.argv`. So one fold is fitted
again, and compared with what is stored.
"""

import uuid
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from foldwise.data.agreement import distance, same_predictions
from foldwise.data.predictions import Failure, Predictions
from foldwise.store import Store
from foldwise.store.records import Candidate

FitOnce = Callable[[Mapping[str, int]], Mapping[str, Predictions | Failure]]
"""Fits each of these recipes, given by its hash, on one fold."""

_FITS_OF_A_RANDOM_MODEL = 4
_WITHIN_ITS_OWN_NOISE = 5


class Verified(NamedTuple):
    key: str
    """Where the recipe's predictions are stored, or are to be."""
    identity: str | None = None
    """For a model that is random whatever its seed: the earlier candidate that it counts as."""


def verify(store: Store, recipes: Iterable[str], fold: int, fit: FitOnce) -> dict[str, Verified]:
    """`fold` is the one to fit again, where it is stored."""
    found, folds, stored = {}, {}, {}
    for recipe in recipes:
        versions = store.with_recipe(recipe)
        held = {each.key: store.stored_folds(each.key) for each in versions}
        if available := set().union(*held.values()):
            folds[recipe] = fold if fold in available else min(available)
            stored[recipe] = [each for each in versions if folds[recipe] in held[each.key]]
        else:
            unused = [each.key for each in versions if not each.identity]
            found[recipe] = Verified(
                unused[0] if unused else _new_key(recipe) if versions else recipe
            )
    for recipe, fresh in fit(folds).items():
        found[recipe] = _compare(store, recipe, stored[recipe], folds[recipe], fresh, fit)
    return found


def _compare(
    store: Store,
    recipe: str,
    versions: list[Candidate],
    fold: int,
    fresh: Predictions | Failure,
    fit: FitOnce,
) -> Verified:
    if isinstance(fresh, Failure):
        return Verified(_new_key(recipe))
    earlier = [(each, store.predictions(each.key, range(fold, fold + 1))) for each in versions]
    for version, predictions in earlier:
        if same_predictions(fresh, predictions):
            return Verified(version.key)
    noise = _own_noise(fresh, lambda: fit({recipe: fold})[recipe])
    for version, predictions in earlier if noise else ():
        is_alike = fresh.responses.keys() == predictions.responses.keys()
        if version.identity and is_alike and distance(fresh, predictions) <= noise:
            return Verified(_new_key(recipe), version.identity)
    return Verified(_new_key(recipe))


def _own_noise(first: Predictions, refit: Callable[[], Predictions | Failure]) -> float:
    """How far two fits of this model may lie apart by chance; 0 if it is repeatable."""
    fits = [first]
    while len(fits) < _FITS_OF_A_RANDOM_MODEL:
        again = refit()
        if isinstance(again, Failure) or (len(fits) == 1 and same_predictions(first, again)):
            return 0.0
        fits.append(again)
    return _WITHIN_ITS_OWN_NOISE * max(distance(*pair) for pair in combinations(fits, 2))


def _new_key(recipe: str) -> str:
    return f"{recipe} {uuid.uuid4().hex[:8]}"
