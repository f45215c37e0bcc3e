"""A sweep's out-of-fold predictions along one feature, frame by frame. It takes no fit."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.analyses.predictions import mean_predictions
from foldwise.analyses.sweep.grid import Grid
from foldwise.data.columns import is_whole
from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.rows import Array, evenly_spaced
from foldwise.data.table import Table, column_names, take_columns, to_pandas
from foldwise.data.text import setting_text
from foldwise.data.writing import write_file
from foldwise.engine.masks import smallest_losses, worst_rows
from foldwise.engine.session import Session
from foldwise.store.records import SweepRecord

_SHARE_MARKED = 0.045


def write_animation(
    session: Session, sweep: SweepRecord, grid: Grid, path: Path, feature: Any, n_frames: int
) -> None:
    from foldwise.plots.animation import gif_of

    _check(session, grid, path, n_frames)
    feature, x = _feature(session.table, feature)
    rows, registry = session.setup.rows, session.registry()
    visible = (session.setup.folds.times_tested > 0) & pd.notna(x)
    if not visible.any():
        raise FoldwiseError(f"The feature {feature!r} has no values. Choose another.")
    trials = registry.trials_of(sweep)
    finished = [(grid.settings[at], each) for at in grid.trial_at if (each := trials[at])]
    picked = evenly_spaced(len(finished), n_frames)
    frames = {
        setting_text(setting): mean_predictions(session, candidate)[visible]
        for setting, candidate in (finished[place] for place in picked)
    }
    target, y_name = rows.target, "target"
    if rows.classes is not None:
        labels = rows.classes.tolist()
        shown = rows.positive_position
        target, y_name = 1.0 * (rows.labels == labels[shown]), f"probability of {labels[shown]}"
        frames = {caption: values[:, shown] for caption, values in frames.items()}
    outliers = worst_rows(smallest_losses(session, [registry.base_of(sweep)]), _SHARE_MARKED)
    gif = gif_of(
        x[visible],
        target[visible],
        outliers[visible],
        frames,
        x_name=f"column {feature}" if str(feature).isdigit() else str(feature),
        y_name=y_name,
        as_line=len(column_names(session.table)) == 1,
    )
    write_file(path.expanduser(), gif)


def _check(session: Session, grid: Grid, path: Path, n_frames: int) -> None:
    if len(grid.axes) > 1:
        raise FoldwiseError("Only a sweep of one parameter can be animated. Sweep just one.")
    if not is_whole(n_frames) or n_frames < 1:
        raise FoldwiseError(f"frames is {n_frames!r}. Give a whole number, 1 or more.")
    if session.table is None:
        raise FoldwiseError("An animation needs the features. Make the Study again with its data.")
    if path.suffix.lower() != ".gif":
        raise FoldwiseError(f"An animation is a GIF, so its name must end in .gif: {path}")


def _feature(table: Table, feature: Any) -> tuple[Any, Array]:
    names = column_names(table)
    if feature is None and len(names) > 1:
        raise FoldwiseError(f"Say which feature to draw along: feature= one of {listing(names)}.")
    feature = names[0] if feature is None else feature
    column = to_pandas(take_columns(table, [feature])).iloc[:, 0]
    if not pd.api.types.is_numeric_dtype(column):
        raise FoldwiseError(f"The feature {feature!r} is not numeric. Choose one that is.")
    return feature, column.to_numpy(dtype=float, na_value=np.nan)
