"""--require: let a pipeline stop a model change that the data does not support."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foldwise.data.errors import FoldwiseError


@dataclass(frozen=True)
class Gate:
    require: str | None
    margin: float | None

    def __post_init__(self) -> None:
        if self.require == "not-worse" and self.margin is None:
            raise FoldwiseError(
                "--require not-worse needs --margin: the largest loss in score that you accept."
            )

    def unmet(self, comparisons: Mapping[str, Any]) -> str | None:
        """Why --require does not hold, if so. A comparison is None where a fit failed."""
        short = [name for name, each in comparisons.items() if not self._passes(each)]
        if self.require is None or not short:
            return None
        return f"--require {self.require} does not hold for {', '.join(map(repr, short))}."

    def _passes(self, comparison: Any) -> bool:
        if comparison is None or comparison.verdict is None or comparison.outdated:
            return False
        return comparison.verdict == "better" if self.require == "better" else comparison.not_worse
