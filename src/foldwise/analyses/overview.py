"""A study in a few lines of words."""

import pandas as pd

from foldwise.data.errors import listing
from foldwise.data.rows import Array
from foldwise.data.setup import Setup
from foldwise.data.text import count, first_few, weights_text
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.metrics import title_of

_MOST_FOLDS_LISTED = 20


def overview(session: Session) -> list[str]:
    registry, lines = session.registry(), describe_setup(session)
    if registry.names:
        names = first_few(registry.names, 10)
        lines.append(f"Candidates: {names}; baseline {registry.baseline_name}")
    lines += [f"{name} is {text}" for name, text in _learned_blends(registry).items()]
    for title, are_searches in (("Sweeps", False), ("Searches", True)):
        if labels := [
            k for k, each in registry.sweeps.items() if bool(each.search) == are_searches
        ]:
            lines.append(f"{title}: {'; '.join(labels)}")
    return lines


def describe_setup(session: Session) -> list[str]:
    """The task and the metric; the folds and the holdout; and any forward folds' times."""
    setup, rows, metric = session.setup, session.setup.rows, title_of(session.scoring.metric.name)
    task = "regression"
    if setup.classes is not None:
        task = f"classification into {listing(setup.classes.tolist(), 6)}"
    if rows.positive is not None:
        task += f" (positive class {rows.positive!r})"
    weighted = ", with weights" * (rows.weights is not None)
    folds = f"{count(len(setup.folds), 'fold')} ({setup.request.cv}) on {len(rows):,} rows"
    if setup.request.source == "drawn":
        folds = f"{setup.request.cv} on {len(rows):,} rows"
    if rows.groups is not None:
        folds += f" in {count(len(pd.unique(rows.groups)), 'group')}"
    held = int(setup.holdout.sum())
    return [
        f"Study of {len(setup.holdout):,} rows: {task}, scored by {metric}{weighted}",
        f"{folds}; {f'{held:,} rows are set aside as the holdout' if held else 'no holdout'}",
        *fold_times(setup),
    ]


def describe_models(session: Session) -> dict[str, str]:
    registry = session.registry()
    sweeps = {
        label: count(len(sweep.trials), "trial" if sweep.search else "value")
        + f" around {sweep.base_name}"
        for label, sweep in registry.sweeps.items()
    }
    described = {name: registry.get(name).description for name in registry.names}
    return described | _learned_blends(registry) | sweeps


def _learned_blends(registry: Registry) -> dict[str, str]:
    blends = (each for each in map(registry.get, registry.names) if each.origin.learned_from)
    return {each.label: weights_text(registry.weights_of(each)) for each in blends}


def versions_used(session: Session) -> dict[str, str]:
    noted = session.store.settings.get("versions", {})
    return {name.replace("sklearn", "scikit-learn"): ", ".join(noted[name]) for name in noted}


def fold_times(setup: Setup) -> list[str]:
    time, all_times = setup.rows.time, setup.all_rows.time
    is_by_groups = setup.request.source == "drawn" and not setup.request.is_forward
    if time is None or all_times is None or is_by_groups:
        return []
    spans = [time[side] for fold in setup.folds[:_MOST_FOLDS_LISTED] for side in fold]
    if setup.holdout.any():
        spans.append(all_times[setup.holdout])
    texts = _as_text(spans)
    pairs = enumerate(zip(texts[::2], texts[1::2], strict=False))
    lines = [f"Fold {fold}: trains on {train}, tests on {test}" for fold, (train, test) in pairs]
    return [*lines, f"Holdout: {texts[-1]}"] if setup.holdout.any() else lines


def _as_text(spans: list[Array]) -> list[str]:
    """Converted together, so that all show the time of day or none does."""
    ends = pd.Series([end for times in spans for end in (times.min(), times.max())])
    texts = list(ends.map("{:.10g}".format) if ends.dtype.kind == "f" else ends.astype(str))
    return [" to ".join(dict.fromkeys(pair)) for pair in zip(texts[::2], texts[1::2], strict=True)]
