"""Change a study's list of names, and free what the list no longer needs."""

from foldwise.data.errors import unknown
from foldwise.engine.registry import Registry
from foldwise.store import Store
from foldwise.store.records import Name

_WHAT_CAN_BE_FREED = ("unused", "sweeps", "all")


def bind(store: Store, name: str, key: str, added: bool = False) -> None:
    with store.transaction():
        store.names[name] = Name(key, added)
        store.failed_names.pop(name, None)


def note_failure(store: Store, name: str, failure: str) -> None:
    """A name that has a working candidate keeps it."""
    with store.transaction():
        if name not in store.names:
            store.failed_names[name] = failure


def remove(store: Store, name: str) -> None:
    with store.transaction():
        collections = (store.names, store.failed_names, store.sweeps)
        holder = next((each for each in collections if name in each), None)
        if holder is None:
            raise unknown(
                "candidate, sweep or search", name, [n for each in collections for n in each]
            )
        del holder[name]
        if store.settings.get("baseline") == name:
            del store.settings["baseline"]


def free(store: Store, what: str) -> None:
    if what not in _WHAT_CAN_BE_FREED:
        raise unknown("choice of what to free", what, _WHAT_CAN_BE_FREED)
    with store.transaction():
        registry = Registry(store)
        # Predictions from elsewhere cannot be made again here.
        kept = {
            each.key
            for each in map(registry.get, registry.names)
            if what != "all" or any(source.origin.outside for source in registry.lineage(each))
        }
        sweeps = registry.sweeps.values() if what == "unused" else ()
        kept |= {sweep.base_key for sweep in sweeps}
        kept |= {trial.key for sweep in sweeps for trial in sweep.trials}
        origins = [registry.candidates[key].origin for key in kept]
        kept |= {origin.parents[0] for origin in origins if origin.threshold}
        metrics = [store.settings["scoring"]["key"], *(s.metric.key for s in sweeps if s.metric)]
        store.drop_predictions(registry.candidates.keys() - kept, metrics)
    store.shrink()
