"""Sweep a classifier's decision threshold, and keep one as a candidate. Neither takes a fit."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from foldwise.analyses.sweep.compute import sweep_of
from foldwise.analyses.sweep.result import Sweep
from foldwise.data.errors import FoldwiseError, notice
from foldwise.data.messages import message
from foldwise.engine.names import bind
from foldwise.engine.session import Session
from foldwise.engine.thresholds import Thresholds
from foldwise.engine.trials import store_sweep, with_scoring
from foldwise.metrics import title_of
from foldwise.store.records import SweepRecord

_WHERE_LABELS_ARE_IGNORED = "balanced_accuracy"
"""The default of scikit-learn's `TunedThresholdClassifierCV`."""


def thresholds(session: Session, name: str, scoring: Any) -> Sweep:
    registry = session.registry()
    candidates = Thresholds(session, registry, registry.get(name))
    if scoring is None and session.scoring.metric.ignores_labels:
        scoring = _WHERE_LABELS_ARE_IGNORED
        template = (
            "A threshold has no effect on {title}, so these are scored by balanced accuracy. To "
            "say what each kind of error costs you, use {label_metric}."
        )
        notice(message(template, title=title_of(session.scoring.metric.name)))
    view = session.scoring.view(scoring)
    view.check_has_code()
    metric = view.metric
    if metric.ignores_labels:
        template = (
            "The scoring {name!r} reads probabilities or decision values, so a threshold has no "
            "effect on it. Use {label_metric}."
        )
        raise FoldwiseError(message(template, name=metric.name))
    record = with_scoring(session, candidates.sweep(), scoring and metric, None)
    return sweep_of(session, store_sweep(session, record))


def keep_threshold(
    session: Session, name: str, record: SweepRecord, values: Sequence[float]
) -> None:
    """Averaging thresholds on one model is the same as taking their mean."""
    registry = session.registry()
    candidates = Thresholds(session, registry, registry.base_of(record))
    [key] = candidates.register([values[0] if len(values) == 1 else fmean(values)], [name])
    bind(session.store, name, key)
