"""Scores, chances, times and names as text."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from foldwise.data.text import first_few
from foldwise.metrics import is_loss, title_of

_LONGEST_NAME_IN_A_LABEL = 21
_MOST_NAMES = 3


class Numbers:
    """Writes scores with just the digits that an interval of this width makes meaningful.

    A loss, which scikit-learn negates, is written as a positive number.
    """

    def __init__(self, width: float, size: float, metric: str = "") -> None:
        size = abs(size) if size and math.isfinite(size) else 1.0
        resolution = width if 0 < width < math.inf else size / 100
        decimals = 1 - math.floor(math.log10(min(resolution, size / 10)))
        self._format = f",.{max(decimals, 0)}f" if -8 <= decimals <= 8 else ".4g"
        self.title, self.is_loss = title_of(metric), is_loss(metric)
        self.sign = -1 if self.is_loss else 1

    @property
    def direction(self) -> str:
        return "lower is better" if self.is_loss else "higher is better"

    @property
    def title_with_direction(self) -> str:
        return self.title + " (lower is better)" * self.is_loss

    def gain_label(self, baseline: str) -> str:
        """For an axis on which higher is better."""
        if len(baseline) > _LONGEST_NAME_IN_A_LABEL:
            half = _LONGEST_NAME_IN_A_LABEL // 2
            baseline = f"{baseline[:half]}…{baseline[-half:]}"
        if self.is_loss:
            return f"reduction in {self.title} from {baseline}"
        return f"gain in {self.title} over {baseline}"

    def size(self, value: float) -> str:
        """An amount of the metric that has no direction."""
        return format(value + 0.0, self._format) if not math.isnan(value) else ""

    def score(self, value: float) -> str:
        return self.size(self.sign * value)

    def scores(self, low: float, high: float) -> str:
        return " to ".join(map(self.score, (low, high)[:: self.sign]))

    def signed(self, value: float) -> str:
        value = self.sign * value + 0.0  # Adding turns -0.0 into 0.0.
        return format(value, "+" + self._format) if not math.isnan(value) else ""

    def span(self, low: float, high: float) -> str:
        """The interval of a difference."""
        return (
            " to ".join(map(self._bound, (low, high)[:: self.sign])) if not math.isnan(low) else ""
        )

    def _bound(self, value: float) -> str:
        """The side of zero decides the verdict, so a bound never rounds to it."""
        text = self.signed(value)
        if value == 0 or text.strip("+-0."):
            return text
        return np.format_float_positional(self.sign * value, 1, fractional=False, sign=True)


def percent(level: float) -> str:
    """A confidence level, never rounded up to 100%."""
    decimals = max(1, -math.floor(math.log10(100 * (1 - level))))
    return f"{100 * level:.{decimals}f}".removesuffix(".0") + "%"


def chance(probability: float) -> str:
    """The calibration benchmark cannot vouch for finer figures at the ends."""
    if math.isnan(probability):
        return ""
    return (
        "over 99%"
        if probability > 0.99
        else "under 1%"
        if probability < 0.01
        else f"{probability:.0%}"
    )


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ""
    if seconds >= 0.995:
        return f"{seconds:,.{1 if seconds < 9.95 else 0}f} s"
    return f"{float(f'{1000 * seconds:.2g}'):g} ms" if seconds >= 0.0001 else "<0.1 ms"


def quoted(name: str) -> str:
    return f'"{name}"'


def names_text(names: Sequence[str], show: Callable[[str], str] = quoted) -> str:
    """The first few, joined as in a sentence."""
    shown = list(map(show, names))
    if 1 < len(shown) <= _MOST_NAMES:
        return f"{', '.join(shown[:-1])} and {shown[-1]}"
    return first_few(shown, _MOST_NAMES)
