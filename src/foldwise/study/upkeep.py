"""Names, and the space that predictions take."""

from foldwise.data.errors import unknown
from foldwise.results.derive.catalog import Catalog
from foldwise.store import Store

_WHAT_CAN_BE_FREED = ("unused", "sweeps", "all")


def bind(store: Store, name: str, key: str, added: bool = False) -> None:
    """Point a name at a candidate. `added` says that `study.add` gave it its model."""
    with store.transaction():
        store.names[name] = {"key": key, "added": added}
        store.failed_names.pop(name, None)
        if not added:
            store.columns.pop(name, None)


def note_failure(store: Store, name: str, failure: str) -> None:
    """A name that has a working candidate keeps it."""
    with store.transaction():
        if name not in store.names:
            store.failed_names[name] = failure


def remove(store: Store, name: str) -> None:
    with store.transaction():
        shelves = (store.names, store.failed_names, store.sweeps)
        holder = next((shelf for shelf in shelves if name in shelf), None)
        if holder is None:
            raise unknown("candidate or sweep", name, [each for shelf in shelves for each in shelf])
        del holder[name]
        if store.settings.get("baseline") == name:
            del store.settings["baseline"]


def free(store: Store, what: str) -> None:
    if what not in _WHAT_CAN_BE_FREED:
        raise unknown("choice of what to free", what, _WHAT_CAN_BE_FREED)
    with store.transaction():
        catalog = Catalog(store)
        named = [catalog.get(name) for name in catalog.names]
        # Predictions from elsewhere cannot be made again here.
        kept = {
            each.key
            for each in named
            if what != "all" or any(source.is_outside for source in catalog.lineage(each))
        }
        if what == "unused":
            kept |= {key for grid in catalog.grids.values() for key in (grid.base_key, *grid.keys)}
        store.drop_predictions(catalog.candidates.keys() - kept)
    store.shrink()
