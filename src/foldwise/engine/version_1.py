"""What it takes to continue a study that was stored in format version 1, by foldwise 0.1.0."""

from dataclasses import replace

from foldwise.data.errors import FoldwiseError, notice
from foldwise.data.messages import message
from foldwise.data.setup import Setup
from foldwise.engine.runner import FitOptions
from foldwise.engine.session import Session
from foldwise.store import Store
from foldwise.store.records import Candidate


def with_seed_mode(options: FitOptions, store: Store) -> FitOptions:
    """Such a study keeps one seed for all folds, until it is told otherwise.

    New seeds would turn every random model in it into a new candidate, with new looks.
    """
    shares_a_seed = store.settings.get("vary_seeds") is False
    if shares_a_seed and options.vary_seeds:
        del store.settings["vary_seeds"]
    elif shares_a_seed and options.vary_seeds is None:
        notice(
            message(
                "This study was started by foldwise 0.1.0, so a random model still uses one seed "
                "for all folds, and verdicts on such models can be overconfident. To give each "
                "fold its own seed, {vary_seeds}."
            )
        )
        return replace(options, vary_seeds=False)
    return replace(options, vary_seeds=options.vary_seeds is not False)


def adopt_columns(store: Store, columns: dict[str, str]) -> None:
    """Version 1 kept only the names of columns, so the first data seen are taken as its own."""
    for name, seen in store.inputs.read_all().items():
        if None in seen.values():
            store.inputs[name] = {
                each: digest or columns.get(each) for each, digest in seen.items()
            }


def check_adopted_columns(session: Session, old: Candidate, new: Candidate) -> None:
    """A model that is added again under its name shows whether those data really were its own.

    If not, every old candidate that shares a column with it is outdated, unless it is shown to
    predict the same too.
    """
    store = session.store
    if not old.is_from_version_1 or not old.inputs or not new.inputs:
        return
    columns = store.inputs[old.inputs].keys()
    if old.description != new.description or columns != store.inputs[new.inputs].keys():
        return
    if old.identity == new.identity:
        store.set_inputs(old.key, new.inputs)
    elif not session.runner.options.vary_seeds and not session.registry().changed_columns(old):
        known = {each.inputs for each in store.candidates().values() if not each.is_from_version_1}
        for name, seen in store.inputs.read_all().items():
            if name not in known:
                store.inputs[name] = seen | dict.fromkeys(seen.keys() & columns, "changed")


def check_holdout_follows_folds(setup: Setup) -> None:
    is_forward = setup.folds.imply_time(setup.rows)
    was_drawn = setup.request.holdout is not None and setup.rows.groups is None
    if is_forward and was_drawn and not setup.holdout_is_last:
        raise FoldwiseError(
            "The folds of this study run forward, but foldwise 0.1.0 drew its holdout from random "
            "rows, so a look would leak. Start a new study, whose holdout is the latest rows."
        )
