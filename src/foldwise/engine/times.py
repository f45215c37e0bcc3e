"""How long a candidate takes to fit and to predict."""

from foldwise.data.predictions import Times
from foldwise.engine.registry import Registry
from foldwise.store import Store
from foldwise.store.records import Candidate, TimesRecord


def times_of(store: Store, registry: Registry, candidate: Candidate) -> Times | None:
    """A blend takes as long as all its fits together. None if some model was never timed."""
    fits: dict[tuple[str, str | None], TimesRecord] = {}
    for key, _ in registry.models_of(candidate):
        if (record := store.times.get(key)) is None:
            return None
        origin = registry.candidates[key].origin
        has_rows_of_base = record.shared_fit and origin.base and not origin.without
        name = str(origin.base) if has_rows_of_base else key, record.shared_fit
        fits[name] = max(record, fits.get(name, record), key=lambda each: each.fit)
    return Times(sum(e.fit for e in fits.values()), sum(e.predict for e in fits.values()))
