"""Candidates that predict the same share an identity, and count as one."""

from foldwise.data.agreement import checksum, same_predictions
from foldwise.data.digests import digest_of
from foldwise.data.predictions import Predictions
from foldwise.data.setup import Setup
from foldwise.store import Store
from foldwise.store.records import Candidate

_WITHOUT_PREDICTIONS = 1e-3
"""A freed candidate is known only by its checksum, which must then be this much closer."""


def finish(store: Store, setup: Setup, key: str, repeats: int) -> None:
    """Mark a candidate whose first `repeats` repeats are stored as ready to be scored."""
    with store.transaction():
        predictions = store.predictions(key, range(setup.folds_in(repeats)))
        digest = digest_of(*predictions.responses.values())
        _identify(store, setup, key, predictions, digest)
        store.finish(key, repeats, digest)


def count_stopped(store: Store, setup: Setup, key: str, n_folds: int) -> None:
    """A trial that was stopped after so many folds counts as tried too.

    With less than one repeat it has no checksum, and so counts as unlike all others.
    """
    with store.transaction():
        if n_folds < setup.folds_in(1):
            store.identify(key, key, None)
        elif store.candidate(key).identity is None:
            _identify(store, setup, key, store.predictions(key, range(n_folds)))


def _identify(
    store: Store, setup: Setup, key: str, predictions: Predictions, digest: str | None = None
) -> None:
    if (candidate := store.candidate(key)).identity:
        return
    total, within = checksum(predictions[: setup.folds.bounds[setup.folds_in(1)]])

    def agrees(other: Candidate) -> bool:
        stored = store.stored_folds(other.key)
        if not stored:
            return other in store.with_checksum(total, within * _WITHOUT_PREDICTIONS)
        bounds = setup.folds.bounds
        shared = next(
            n for n in range(len(bounds)) if n not in stored or bounds[n] == len(predictions)
        )
        return shared > 0 and same_predictions(
            predictions[: bounds[shared]], store.predictions(other.key, range(shared))
        )

    twin = next(iter(store.with_digest(digest)), None) if digest else None
    # Format version 1 kept candidates apart that differ only by rounding, so several may agree.
    alike = sorted(store.with_checksum(total, within), key=lambda e: e.label != candidate.label)
    twin = twin or next(filter(agrees, alike), None)
    store.identify(key, str(twin.identity) if twin else digest or key, total)
