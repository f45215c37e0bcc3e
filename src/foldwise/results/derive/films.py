"""The frames of a sweep's animation."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.table import Table, column_names, take_columns, to_pandas
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.masks import joint_misses, worst_rows
from foldwise.results.grid import Grid
from foldwise.results.phrases import setting_text
from foldwise.results.sweep import Film

_SHARE_MARKED = 0.045


def film_of(archive: Archive, grid: Grid, feature: Any, frames: int) -> Film:
    """The frames show out-of-fold predictions, so they take no fit and no holdout row."""
    if archive.table is None:
        raise FoldwiseError("An animation needs the features. Make the Study again with its data.")
    feature, x = _feature(archive.table, feature)
    rows, folds, catalog = archive.record.rows, archive.record.folds, Catalog(archive.store)
    [axis], finished = grid.axes, set(grid.finished_keys)
    values = [pair for pair in zip(axis.values, grid.keys, strict=True) if pair[1] in finished]
    if axis.is_ordered:
        values.sort()
    picked = np.unique(np.linspace(0, len(values) - 1, min(frames, len(values))).round())
    shown = {
        setting_text({axis.name: value}): catalog.labelled(key, grid.label)
        for value, key in (values[int(place)] for place in picked)
    }
    visible = (folds.times_tested > 0) & pd.notna(x)
    label = None if rows.classes is None else _shown_class(rows)
    base = catalog.labelled(grid.base_key, grid.base_name)
    return Film(
        feature=str(feature),
        x=x[visible],
        target=(rows.target if label is None else 1.0 * (rows.labels == label))[visible],
        target_name="target" if label is None else f"probability of {label}",
        outliers=worst_rows(joint_misses(archive, [base]), _SHARE_MARKED)[visible],
        frames={
            caption: folds.mean_by_row(_response(archive.predictions(each), rows))[visible]
            for caption, each in shown.items()
        },
        is_only_feature=len(column_names(archive.table)) == 1,
    )


def _feature(table: Table, feature: Any) -> tuple[Any, Array]:
    names = column_names(table)
    if feature is None and len(names) > 1:
        raise FoldwiseError(f"Say which feature to draw along: feature= one of {listing(names)}.")
    feature = names[0] if feature is None else feature
    column = to_pandas(take_columns(table, [feature])).iloc[:, 0]
    if not pd.api.types.is_numeric_dtype(column):
        raise FoldwiseError(f"The feature {feature!r} is not numeric. Choose one that is.")
    return feature, column.to_numpy(dtype=float, na_value=np.nan)


def _shown_class(rows: Rows) -> Any:
    assert rows.classes is not None
    return rows.classes.tolist()[-1] if rows.positive is None else rows.positive


def _response(predictions: Predictions, rows: Rows) -> Array:
    if rows.classes is None:
        return predictions.predict
    code = rows.classes.tolist().index(_shown_class(rows))
    proba = predictions.proba
    return 1.0 * (predictions.predict == code) if proba is None else proba[:, code]
