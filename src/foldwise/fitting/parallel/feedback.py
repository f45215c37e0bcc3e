"""What the user sees of a job: a progress bar, and each of the models' warnings once."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from foldwise.data.errors import FoldwiseWarning

_QUIET_SECONDS = 0.5


class Progress:
    """A bar on stderr. By default it appears only in a terminal or a notebook, after a delay."""

    def __init__(self, total: int, show: bool | None):
        self._total, self._done = total, 0
        self._bar: Any = None
        delay = 0 if show else _QUIET_SECONDS if show is None and _is_watched() else float("inf")
        self._due = monotonic() + delay
        self.advance(0)

    def advance(self, count: int) -> None:
        self._done += count
        if self._bar is not None:
            self._bar.update(count)
        elif self._done < self._total and monotonic() >= self._due:
            self._bar = _bar(self._total, self._done)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _bar(total: int, done: int) -> Any:
    from tqdm import tqdm

    layout = "Fitting {percentage:3.0f}% |{bar}| {remaining} left"
    return tqdm(total=total, initial=done, bar_format=layout, leave=False, smoothing=0.05)


def _is_watched() -> bool:
    """Whether stderr is a terminal or a notebook."""
    notebook = sys.modules.get("ipykernel.iostream")
    if notebook and isinstance(sys.stderr, notebook.OutStream):
        return True
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def warnings_once(seen: set[tuple[Any, ...]]) -> Iterator[None]:
    """Show one warning from each line of code. Python would, but scikit-learn resets its memory."""
    with warnings.catch_warnings():
        show = warnings.showwarning

        def show_once(message: Any, category: Any, filename: str, lineno: int, *rest: Any) -> None:
            place = (category, filename, lineno, category is FoldwiseWarning and str(message))
            if place not in seen:
                seen.add(place)
                show(message, category, filename, lineno, *rest)

        warnings.showwarning = show_once  # type: ignore[assignment]
        yield
