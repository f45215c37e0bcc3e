"""A study in a few lines of words."""

import pandas as pd

from foldwise.data.errors import listing
from foldwise.data.record import Record
from foldwise.data.rows import Array
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.catalog import Catalog
from foldwise.results.phrases import count, some

_MOST_FOLDS_LISTED = 20


def overview(archive: Archive) -> list[str]:
    catalog = Catalog(archive.store)
    lines = setting(archive)
    if catalog.names:
        lines.append(f"Candidates: {some(catalog.names, 10)}; baseline {catalog.baseline_name}")
    if catalog.grids:
        lines.append(f"Sweeps: {'; '.join(catalog.grids)}")
    return lines


def setting(archive: Archive) -> list[str]:
    """The task, the metric, the holdout and the folds."""
    record, rows = archive.record, archive.record.rows
    task = "regression"
    if rows.classes is not None:
        task = f"classification into {listing(rows.classes.tolist(), 6)}"
    if rows.positive is not None:
        task += f" (positive class {rows.positive!r})"
    weighted = ", with weights" * (rows.weights is not None)
    folds = f"{count(len(record.folds), 'fold')} ({record.plan.cv}) on {len(rows):,} rows"
    if record.plan.source == "drawn":
        folds = f"{record.plan.cv} on {len(rows):,} rows"
    if rows.groups is not None:
        folds += f" in {count(len(pd.unique(rows.groups)), 'group')}"
    held = int(record.holdout.sum())
    return [
        f"Study of {len(record.holdout):,} rows: {task}, scored by {archive.metric.name}{weighted}",
        f"{folds}; {f'{held:,} rows are set aside as the holdout' if held else 'no holdout'}",
        *fold_times(record),
    ]


def fold_times(record: Record) -> list[str]:
    time, all_times = record.rows.time, record.all_rows.time
    if time is None or all_times is None:
        return []
    spans = [time[side] for fold in record.folds[:_MOST_FOLDS_LISTED] for side in fold]
    if record.holdout.any():
        spans.append(all_times[record.holdout])
    texts = _as_text(spans)
    pairs = enumerate(zip(texts[::2], texts[1::2], strict=False))
    lines = [f"Fold {fold}: trains on {train}, tests on {test}" for fold, (train, test) in pairs]
    return [*lines, f"Holdout: {texts[-1]}"] if record.holdout.any() else lines


def _as_text(spans: list[Array]) -> list[str]:
    """Converted together, so that all show the time of day or none does."""
    ends = pd.Series([end for times in spans for end in (times.min(), times.max())])
    texts = list(ends.map("{:.10g}".format) if ends.dtype.kind == "f" else ends.astype(str))
    return [" to ".join(dict.fromkeys(pair)) for pair in zip(texts[::2], texts[1::2], strict=True)]
