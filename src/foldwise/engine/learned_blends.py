"""Blends whose weights are learned from stored predictions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from foldwise.data.digests import digest_of_json
from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions, average, check_has_probabilities
from foldwise.data.rows import Array, evenly_spaced
from foldwise.engine.names import bind
from foldwise.engine.registry import Registry
from foldwise.engine.scoring import View
from foldwise.engine.session import Session
from foldwise.metrics import GreedySelection
from foldwise.store.records import Candidate, Origin, SweepRecord

_MOST_PASSES = 3
"""Seeing each row more often than this did not improve the weights in the search benchmark."""
_MOST_SLOTS = 30_000
_MOST_VALUES = 20_000_000
_MOST_FROM_A_SWEEP = 25
_LARGE = 100_000
"""With more slots than this, weights hardly vary, and the first repeat's serve for all."""

KeptBecauseOf = Mapping[str, Sequence[int]]
"""By key, the parts of the first repeat whose rows a trial may not serve, as they kept it."""


def add_learned_blend(
    session: Session,
    registry: Registry,
    name: str,
    pool: Sequence[Candidate],
    view: View,
    searches: Iterable[SweepRecord] = (),
) -> None:
    """Store a blend of some of the pool, chosen by the view's metric on the view's rows.

    The final model gets weights learned on all rows. Each fold's stored predictions get weights
    learned on that fold's training rows, so the score has no selection bias from them.
    Each of the pool must have a score. `searches` are those that its trials come from.
    """
    if not view.metric.has_code:
        raise FoldwiseError(
            f"Learning weights needs the custom scorer {view.metric.name}, and a study's file "
            "holds no code. Make the Study again with its data and scorer."
        )
    for each in pool:
        registry.check_up_to_date(each)
    pool = list({each.digest: each for each in pool}.values())
    folds = session.setup.folds.first_repeats(view.repeats)
    keys = [each.key for each in pool]
    trials = {
        trial.key: trial for record in searches for trial in record.trials if trial.is_finished
    }
    kept = {key: trials[key].kept_because_of for key in keys if key in trials}
    learner = WeightLearner(session, view, folds, keys, view.ignore)
    final = learner.weights()
    members = [(pool[at].key, float(final[at])) for at in np.argsort(-final, kind="stable")]
    origin = Origin(members=[member for member in members if member[1]], learned_from=keys)
    key = digest_of_json([origin.members, keys, kept, view.identity, view.repeats])
    description = f"a learned blend of {len(origin.members)} of {len(pool)} candidates"
    if not any(each.repeats for each in session.store.with_recipe(key)):
        by_fold = list(_blended_folds(session, learner, keys, folds, kept))
        blend = Candidate(key, name, description, origin, recipe_hash=key)
        session.runner.put(blend, Predictions.concatenate(by_fold), view.repeats)
    bind(session.store, name, key)


def all_that_can_be_blended(session: Session, registry: Registry) -> list[Candidate]:
    """The listed candidates and trials. A long sweep is thinned evenly, and not by score.

    Learned blends are left out, as their members are here already.
    """
    named = map(registry.get, registry.names)
    found = [e for e in named if not any(part.origin.learned_from for part in registry.lineage(e))]
    for record in (each for each in registry.sweeps.values() if not each.of_thresholds):
        trials = list(filter(None, registry.trials_of(record)))
        most = len(trials) if record.search else _MOST_FROM_A_SWEEP
        found += [trials[place] for place in evenly_spaced(len(trials), most)]
    usable = (each for each in found if each.repeats and not registry.why_outdated(each))
    return [
        each
        for each in usable
        if can_be_blended(session, each.key, session.setup.folds_in(each.repeats))
    ]


def can_be_blended(session: Session, key: str, n_folds: int) -> bool:
    return session.setup.rows.classes is None or session.store.has_probabilities(key, n_folds)


class WeightLearner:
    """Learns weights for these keys from their predictions on the folds, or on a sample of them."""

    def __init__(
        self, session: Session, view: View, folds: Folds, keys: Sequence[str], ignore: Array | None
    ) -> None:
        rows = session.setup.rows
        folds = folds.first(folds.count_covering(_MOST_PASSES * len(rows)))
        slots = counted_slots(session, folds, ignore)
        width = len(keys) * (1 if rows.classes is None else len(rows.classes))
        if len(slots) > (most := max(1, min(_MOST_SLOTS, _MOST_VALUES // width))):
            slots = np.sort(np.random.default_rng(0).choice(slots, most, replace=False))

        def read(key: str) -> Predictions:
            predictions = session.store.predictions(key, range(len(folds)))
            if rows.classes is not None:
                check_has_probabilities(predictions)
            return predictions[slots]

        self._tested, self._count = folds.tested[slots], len(keys)
        self._selection = GreedySelection(
            view.metric, rows, self._tested, map(read, keys), session.table
        )

    def weights(
        self,
        rows: Array | None = None,
        among: Array | None = None,
        otherwise_by: Array | None = None,
    ) -> Array:
        """Learned on these rows, for the keys at these places. By default, all of each.

        In the first of forward folds, none of the rows has a prediction. The weights then follow
        from the predictions for the rows `otherwise_by`, without their targets.
        """
        among = np.arange(self._count) if among is None else among
        if len(slots := self._slots_of(rows)):
            return self._selection.weights(slots, among)
        return self._selection.central_weights(self._slots_of(otherwise_by), among)

    def _slots_of(self, rows: Array | None) -> Array:
        slots = np.arange(len(self._tested))
        return slots if rows is None else slots[np.isin(self._tested, rows)]


def counted_slots(session: Session, folds: Folds, ignore: Array | None) -> Array:
    """Those whose rows have weight and are not ignored."""
    return np.flatnonzero(session.setup.rows.counted(ignore)[folds.tested])


def _blended_folds(
    session: Session, learner: WeightLearner, keys: list[str], folds: Folds, kept: KeptBecauseOf
) -> Iterator[Predictions]:
    classify = session.setup.rows.classes is not None
    has_threshold = classify and any(
        session.store.predictions(key, range(1)).threshold is not None for key in keys
    )
    for part, weights in _weights_by_slot(learner, keys, folds, kept):
        chosen = np.flatnonzero(weights.any(axis=0))
        members = (session.store.predictions(keys[at], part) for at in chosen)
        blended = average(members, weights.T[chosen], classify)
        if has_threshold and blended.threshold is None:  # Every fold must have one, or none.
            blended = replace(blended, threshold=np.full(len(blended), 0.5))
        yield blended


def _weights_by_slot(
    learner: WeightLearner, keys: list[str], folds: Folds, kept: KeptBecauseOf
) -> Iterator[tuple[range, Array]]:
    """For each part of the folds, a row of weights for each of its slots, or one for them all.

    Learning on a part's training rows keeps its groups, its time order and any gap.
    """

    def learn(part: range, among: Array | None = None) -> Array:
        training = reduce(np.intersect1d, (folds[fold][0] for fold in part))
        return learner.weights(training, among, otherwise_by=folds.tested_in(part))

    part_of_row = folds.first_part_of_row
    is_large = len(folds.tested) > _LARGE
    if part_of_row is None or not (is_large or any(kept.get(key) for key in keys)):
        yield from ((part, learn(part)[np.newaxis]) for part in folds.parts)
        return
    # Which trials may serve is known by the first repeat's parts, so a row keeps those weights.
    table = []
    for number, part in enumerate(folds.first_repeats(1).parts):
        free = np.flatnonzero([number not in kept.get(key, ()) for key in keys])
        table.append(learn(part, free if len(free) else None))
    yield from ((part, np.array(table)[part_of_row[folds.tested_in(part)]]) for part in folds.parts)
