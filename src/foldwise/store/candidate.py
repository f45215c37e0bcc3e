"""A candidate as the study remembers it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Candidate:
    """One thing that was tried. It is never deleted, so the count of tries cannot shrink."""

    key: str
    """A hash of what was fitted. Names point at keys."""
    label: str
    """What it is called where it was found; as stored, the name that it first had."""
    model: str
    """A line that describes it."""
    origin: dict[str, Any] = field(default_factory=dict)
    """Empty if added; else `base` with `setting` or `without`, or `members`, or `outside`."""
    digest: str | None = None
    """A hash of its predictions, once it has finished every fold."""
    complete: bool = False
    """Whether the predictions of every fold are there now."""
    stopped: bool = False
    """Whether a race has stopped it."""

    @property
    def is_outside(self) -> bool:
        """Whether its predictions were made elsewhere, and so cannot be made again."""
        return "outside" in self.origin

    @property
    def members(self) -> list[tuple[str, float]]:
        """For an average, the key and weight of each member."""
        return list(self.origin.get("members", ()))

    @property
    def parents(self) -> list[str]:
        """The keys of the candidates that it was made from."""
        if "base" in self.origin:
            return [self.origin["base"]]
        return [key for key, _ in self.members]
