"""Out-of-fold predictions row by row, and the outliers among them."""

import numbers
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.masks import check_share, joint_misses, worst_rows
from foldwise.results.outliers import Outliers, Predictability
from foldwise.store import Candidate

_USUAL_FRACTION = 0.02


def predictions_of(archive: Archive, candidate: Candidate) -> pd.Series | pd.DataFrame:
    record = archive.record
    values = record.spread(_by_row(archive, candidate), np.nan)
    if record.rows.classes is None:
        return pd.Series(values, index=record.index, name=candidate.label)
    return pd.DataFrame(values, index=record.index, columns=record.rows.classes)


def outliers_of(
    archive: Archive,
    candidates: Sequence[Candidate],
    fraction: float | None,
    threshold: float | None,
    predictability: Callable[[Array], Predictability | None],
) -> Outliers:
    record, rows = archive.record, archive.record.rows
    misses = joint_misses(archive, candidates)
    marked, tested = _mark(misses, fraction, threshold), ~np.isnan(misses)
    predicted = sum(_by_row(archive, each) for each in candidates) / len(candidates)
    weights = np.where(tested, 1.0 if rows.weights is None else rows.weights, 0)
    losses = weights * np.where(tested, misses, 0) ** (2 if rows.classes is None else 1)
    if rows.classes is None:
        above = int((rows.target > predicted)[marked].sum())
        sides = {"above": above, "below": int(marked.sum()) - above}
        mean_shift = _mean_shift(rows.target, weights, marked)
    else:
        sides = pd.Series(rows.labels[marked]).astype(str).value_counts().to_dict()
        predicted, mean_shift = rows.classes[np.argmax(predicted, axis=1)], None
    columns = {"target": rows.labels, "prediction": predicted, "miss": misses, "outlier": marked}
    mask = record.spread(marked, False)
    mask.flags.writeable = False
    return Outliers(
        names=tuple(each.label for each in candidates),
        mask=mask,
        fraction=float(marked.sum() / tested.sum()),
        threshold=float(misses[marked].min() if marked.any() else np.nanmax(misses)),
        loss_share=float(losses[marked].sum() / (losses.sum() or 1)),
        sides=sides,
        mean_shift=mean_shift,
        rows=pd.DataFrame(columns, index=record.index[record.positions])[tested],
        _predictability=partial(predictability, marked),
    )


def _by_row(archive: Archive, candidate: Candidate) -> Array:
    """Averaged over the repeats. A model with no probabilities gives its share of the votes."""
    predictions, classes = archive.predictions(candidate), archive.record.rows.classes
    values = predictions.predict if classes is None else predictions.proba
    if values is None and classes is not None:
        values = np.eye(len(classes))[predictions.predict]
    assert values is not None
    return archive.record.folds.mean_by_row(values)


def _mark(misses: Array, fraction: float | None, threshold: float | None) -> Array:
    if threshold is None:
        share = _USUAL_FRACTION if fraction is None else check_share(fraction, "fraction")
        return worst_rows(misses, share)
    if fraction is not None:
        raise FoldwiseError("Give either fraction= or threshold=, not both.")
    if not isinstance(threshold, numbers.Real) or not float(threshold) > 0:
        raise FoldwiseError(f"threshold is {threshold!r}. Give an error, or a log loss, above 0.")
    marked = misses > threshold
    if marked.sum() > np.count_nonzero(~np.isnan(misses)) / 2:
        raise FoldwiseError(
            f"Over half the rows are missed by more than {threshold}, so those are no outliers. "
            f"Give a threshold well above the median miss, {np.nanmedian(misses):.3g}."
        )
    return marked


def _mean_shift(target: Array, weights: Array, marked: Array) -> float:
    without = np.average(target[~marked], weights=weights[~marked])
    return float(without - np.average(target, weights=weights))
