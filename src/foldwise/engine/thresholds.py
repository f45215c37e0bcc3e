"""Candidates that put another decision threshold on a candidate's stored responses."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from foldwise.data.digests import digest_of, digest_of_json
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.rows import Array
from foldwise.data.text import to_text, value_text
from foldwise.data.thresholds import USUAL_THRESHOLDS, Threshold, for_class, response_of, values_of
from foldwise.engine.registry import Registry, trial_names
from foldwise.engine.session import Session
from foldwise.store.records import Candidate, Origin, SweepRecord, Trial

PARAMETER = "threshold"
_STEPS = 40
_TIE = 1e-9


class Thresholds:
    """A threshold here is the positive class's probability or, without one, its decision value."""

    def __init__(self, session: Session, registry: Registry, base: Candidate) -> None:
        rows = session.setup.rows
        _check_two_classes(rows.classes)
        registry.check_up_to_date(base)
        self._session, self._base = session, base
        self._source = base
        if base.origin.threshold:  # The new threshold replaces the old one.
            self._source = registry.candidates[base.origin.parents[0]]
        self._predictions = session.scoring.predictions(self._source)
        if (response := response_of(self._predictions)) is None:
            raise FoldwiseError(
                f"{base.label!r} gives only labels, and a threshold needs probabilities or "
                "decision values. Use a model that has predict_proba or decision_function."
            )
        self._response, self._positive = response, rows.positive_position
        self._values = values_of(self._predictions, response)

    def sweep(self) -> SweepRecord:
        """Register a range of thresholds as the trials of a sweep."""
        base, values = self._base, self._worth_trying()
        trials = [Trial({PARAMETER: to_text(value)}, self._key(value)) for value in values]
        label = f"{base.label}: {PARAMETER}"
        sweep = SweepRecord(label, base.label, base.key, trials, of_thresholds=True)
        self.register(values, trial_names(sweep))
        return sweep

    def register(self, values: Sequence[float], labels: Sequence[str]) -> list[str]:
        """Their keys. They need no predictions of their own, and count as tried at once."""
        store, scoring, source = self._session.store, self._session.scoring, self._source
        if self._response == "proba" and not 0 <= min(values) <= max(values) <= 1:
            raise FoldwiseError("The threshold is a probability here. Give one from 0 to 1.")
        drafts = list(map(self._draft, values, labels))
        with store.transaction():
            store.register(drafts)
            for value, draft in zip(values, drafts, strict=True):
                rule = self._rule(value)
                store.identify(draft.key, self._identity(rule), None)
                digest = digest_of_json([source.digest, rule])
                store.finish(draft.key, scoring.repeats_of(source), digest)
        scoring.prepare_for_readers()
        return [draft.key for draft in drafts]

    def _draft(self, value: float, label: str) -> Candidate:
        source = self._source
        origin = Origin(members=[(source.key, 1.0)], threshold=self._rule(value))
        key, description = self._key(value), f"{source.label} at threshold {value_text(value)}"
        return Candidate(key, label, description, origin, recipe_hash=key)

    def _key(self, value: float) -> str:
        return digest_of_json([self._source.key, self._rule(value)])

    def _identity(self, rule: Threshold) -> str:
        """Thresholds that give the same labels count as one candidate."""
        labels = self._values >= rule.value
        if np.array_equal(labels, self._predictions.predict):
            return str(self._source.identity)
        return digest_of_json([self._source.identity, digest_of(labels)])

    def _rule(self, value: float) -> Threshold:
        """A row that lies exactly on the threshold goes to the positive class."""
        own = for_class(self._positive, value, self._response)
        return Threshold(self._response, float(own + _TIE * (self._positive == 0)))

    def _worth_trying(self) -> list[float]:
        """Evenly spaced along the ROC curve, so that a rare class gets half of the steps."""
        setup = self._session.setup
        values = for_class(self._positive, self._values, self._response)
        target = setup.rows.target[setup.folds.tested[: len(values)]]
        order = np.argsort(values)
        covered = np.cumsum(1 / np.bincount(target)[target[order]])
        places = np.searchsorted(covered, np.linspace(0, covered[-1], _STEPS + 1)[:-1])
        steps = np.unique([*values[order[places]], values.max()])
        return sorted({USUAL_THRESHOLDS[self._response], *_rounded(steps)})


def _rounded(steps: Array) -> list[float]:
    """A short number between each step and the next, and one beyond each end."""
    spread = (steps[-1] - steps[0]) / _STEPS or 0.1
    is_share = steps[0] >= 0 and steps[-1] <= 1
    ends = np.array([steps[0] - spread, *steps, steps[-1] + spread])
    ends = np.clip(ends, 0, 1) if is_share else ends
    found = []
    for low, high in pairwise(ends.tolist()):
        middle = (low + high) / 2
        short = (round(middle, digits) + 0.0 for digits in range(-6, 17))
        found.append(next((e for e in short if abs(e - middle) <= (high - low) / 4), middle))
    return found


def _check_two_classes(classes: Array | None) -> None:
    if classes is None:
        template = (
            "A decision threshold is for two classes, and this study predicts numbers. If the "
            "target holds classes, make the study with {as_classification}."
        )
        raise FoldwiseError(message(template))
    if len(classes) != 2:
        raise FoldwiseError(
            f"A decision threshold is for two classes, and this study has {len(classes)}. Make a "
            "study whose target is one class against the rest."
        )
