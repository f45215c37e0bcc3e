"""A study's stored sweeps and searches, each worked out when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from foldwise.analyses.section import Section
from foldwise.data.errors import FoldwiseError, StoreError, unknown
from foldwise.data.messages import message
from foldwise.engine.session import Session
from foldwise.store.records import SweepRecord

Value = TypeVar("Value")


class Stored(Mapping[str, Value]):
    """`study.sweeps` or `study.searches`."""

    def __init__(
        self,
        session: Session,
        result_of: Callable[[Session, SweepRecord], Value],
        of_searches: bool,
    ) -> None:
        self._session, self._result_of, self._of_searches = session, result_of, of_searches

    def __getitem__(self, name: str) -> Value:
        if name not in self:
            raise unknown("search" if self._of_searches else "sweep", name, self)
        return self._result_of(self._session, self._session.store.sweeps[name])

    def __contains__(self, name: object) -> bool:
        record = self._session.store.sweeps.get(name) if isinstance(name, str) else None
        return record is not None and bool(record.search) == self._of_searches

    def __iter__(self) -> Iterator[str]:
        stored = self._session.store.sweeps.read_all()
        return (name for name, each in stored.items() if bool(each.search) == self._of_searches)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<{'searches' if self._of_searches else 'sweeps'} {list(self)}>"

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def with_stored_cards(
    section: Section,
    session: Session,
    result_of: Callable[[Session, SweepRecord], Any],
    plot_description: str,
    of_searches: bool,
) -> Section | None:
    """The section with a card, or the reason for none, for each. None if there are none at all."""
    registry, cards, left_out = session.registry(), [], {}
    for label, record in registry.sweeps.items():
        if bool(record.search) != of_searches:
            continue
        if outdated := registry.why_sweep_outdated(record):
            left_out[label] = outdated
            continue
        try:
            result = result_of(session, record)
            cards.append(replace(result.card(plot_description), failures=result.failed))
        except StoreError:
            raise
        except FoldwiseError as error:
            left_out[label] = message(
                "has no {what}. {error}", what="result" if of_searches else "curve", error=error
            )
    return replace(section, cards=cards, left_out=left_out) if cards or left_out else None
