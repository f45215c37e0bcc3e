"""Run a sweep or an ablation, and keep some of its values as a candidate."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from foldwise.analyses.sweep.compute import sweep_of
from foldwise.analyses.sweep.result import Sweep
from foldwise.analyses.sweep.thresholds import keep_threshold
from foldwise.data import limits
from foldwise.data.columns import is_finite_number
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.messages import message
from foldwise.data.text import setting_text
from foldwise.engine import variants
from foldwise.engine.adding import base_of_sweep
from foldwise.engine.blending import add_blend
from foldwise.engine.masks import Ignore
from foldwise.engine.room import check_room
from foldwise.engine.session import Session
from foldwise.engine.thresholds import PARAMETER
from foldwise.engine.trials import run_trials, store_sweep, view_for, with_scoring
from foldwise.engine.variants import Setting
from foldwise.fitting import is_seed


def sweep(
    session: Session, name: str, given: Mapping[str, Any], scoring: Any, ignore: Ignore, race: bool
) -> Sweep:
    values = variants.read_parameter_values(given)
    check_room(session, math.prod(map(len, values.values())))
    view, is_plain = view_for(session, scoring, ignore), scoring is None and ignore is None
    base, recipe = base_of_sweep(session, name, verify_again=is_plain)
    race_by = view if race and not any(map(is_seed, values)) else None  # It would keep lucky seeds.
    tried = variants.parameter_variants(recipe, values)
    record = run_trials(session, base, tried, race_by=race_by, retry=is_plain)
    record = store_sweep(session, with_scoring(session, record, scoring, ignore))
    return sweep_of(session, record, values)


def ablate(session: Session, name: str, columns: Any, scoring: Any, ignore: Ignore) -> Sweep:
    view_for(session, scoring, ignore)
    is_plain = scoring is None and ignore is None
    base, recipe = base_of_sweep(session, name, verify_again=is_plain)
    seen = variants.columns_seen(recipe, session.table)
    sets = variants.read_column_sets(columns, seen)
    check_room(session, len(sets))
    tried = variants.ablation_variants(recipe, sets, seen)
    record = run_trials(session, base, tried, is_ablation=True, retry=is_plain)
    record = store_sweep(session, with_scoring(session, record, scoring, ignore))
    return sweep_of(session, record, {variants.LEFT_OUT: variants.by_text(sets)})


def keep(session: Session, name: str, result: Sweep, values: Any) -> None:
    """Average the trials that `values` asks for. None that failed or was stopped is among them."""
    trials, registry = result.record.trials, session.registry()
    if result.record.of_thresholds:
        keep_threshold(session, name, result.record, _thresholds(result, values))
        return
    values = "plateau" if values is None else values
    usable = {at for at, each in enumerate(result.standings) if not math.isnan(each.score)}
    if isinstance(values, str):
        chosen = [at for at in result.grid.trials_with(_named(result, values)) if at in usable]
    else:
        chosen = [at for each in _listed(result, values) for at in _find(result, each, usable)]
    labels = {trials[at].key: result.standings[at].name for at in chosen}
    add_blend(session, registry, name, [registry.labelled(*each) for each in labels.items()])


def _thresholds(result: Sweep, values: Any) -> list[float]:
    """A threshold takes no fit, so it need not be one that the sweep tried."""
    if values is None or isinstance(values, str):
        chosen = result.grid.trials_with(_named(result, values or "best"))
        return [result.grid.settings[at][PARAMETER] for at in chosen]
    listed = [each[PARAMETER] for each in _listed(result, values)]
    if not all(map(is_finite_number, listed)):
        raise FoldwiseError(f"values is {values!r}. Give a threshold, such as 0.3, or say 'best'.")
    return list(map(float, listed))


def _named(result: Sweep, word: str) -> list[Setting]:
    if word not in ("plateau", "best", "all"):
        raise unknown("values", word, ("plateau", "best", "all"))
    if word == "all":
        return [{}]
    if result.best is None:
        raise FoldwiseError(
            message(
                "The sweep {name!r} has no best value, and so no plateau. Print it to see why. "
                "For seeds, use {all_values}.",
                name=result.name,
            )
        )
    return [result.best] if word == "best" else result.plateau


def _listed(result: Sweep, values: Any) -> list[Setting]:
    listed = [values] if isinstance(values, Mapping) or not isinstance(values, Iterable) else values
    listed = list(islice(listed, limits.SWEEP_VALUES + 1))
    limits.check_count(len(listed), limits.SWEEP_VALUES, "values", "List some of the sweep's.")
    names = [axis.name for axis in result.grid.axes]
    settings = [dict(each) if isinstance(each, Mapping) else {names[0]: each} for each in listed]
    for name in (name for setting in settings for name in setting if name not in names):
        raise unknown("parameter of this sweep", name, names)
    if not settings:
        raise FoldwiseError("values is empty. List some, or say 'plateau', 'best' or 'all'.")
    return settings


def _find(result: Sweep, setting: Setting, usable: set[int]) -> list[int]:
    found = result.grid.trials_with([setting])
    if not found:
        raise unknown("value", setting_text(setting), map(setting_text, result.grid.settings))
    if not usable.issuperset(found):
        raise FoldwiseError(
            f"{setting_text(setting)} failed or was stopped by the race, so it cannot be kept. "
            "Leave it out."
        )
    return found
