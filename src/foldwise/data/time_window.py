"""Which of the earlier rows a forward fold trains on, by a gap and a window in units of time."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.columns import is_finite_number
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.rows import Array

_A_LENGTH_OF_TIME = "a length of time such as '7D', '12h', '30min' or '3 months'"
_CALENDAR = re.compile(r"(\d+) ?(?:(M[SE]?|[Mm]onths?)|Y[SE]?|y|[Yy]ears?)")


@dataclass(frozen=True)
class TimeWindow:
    """Each span is a number, or for dates a pandas `Timedelta` or `DateOffset`."""

    gap: Any = None
    length: Any = None
    description: str = ""
    """Completes "5 forward folds ..."."""

    def before(self, test: Array, train: Array, time: Any) -> Array:
        """Those of the training rows that lie more than the gap before every test row."""
        end, times = earlier_by(time[test].min(), self.gap), time[train]
        kept = times < end
        if self.length is not None:
            kept &= times >= earlier_by(end, self.length)
        if not kept.any():
            template = (
                "No training rows are left{how} for the test rows from {start}. Give a shorter "
                "{gap}, a longer {window}, or {fewer_folds}."
            )
            start = pd.Series(time[test]).min()
            raise FoldwiseError(message(template, how=self.description, start=start))
        return train[kept]

    def latest(self, ordered: Array, time: Any) -> Array:
        if self.length is None:
            return ordered
        return ordered[time[ordered] > earlier_by(time[ordered].max(), self.length)]


def read_time_window(gap: Any, window: Any, given: Any, time: Array | None) -> TimeWindow | None:
    """`given` is the user's `time`, of which `time` is the checked form."""
    if gap is None and window is None:
        return None
    if time is None:
        template = "{gap} and {window} are in units of time, so they need {time_column} as well."
        raise FoldwiseError(message(template))
    is_duration = np.asarray(given).dtype.kind == "m"
    asked = {"gap": gap, "window": window}
    spans = [
        None if each is None else _read_span(name, each, time, is_duration)
        for name, each in asked.items()
    ]
    parts = (f"a {name} of {each}" for name, each in asked.items() if each is not None)
    return TimeWindow(spans[0], spans[1], f" with {' and '.join(parts)}")


def _read_span(name: str, span: Any, time: Array, is_duration: bool) -> Any:
    held, unit = "numbers", "a number"
    value = span if is_finite_number(span) else None
    if is_duration or time.dtype.kind == "M":
        held, unit, value = "dates", _A_LENGTH_OF_TIME, _duration(span)
    if is_duration:  # They are held as seconds.
        held, value = (
            "durations",
            value.total_seconds() if isinstance(value, pd.Timedelta) else None,
        )
    start = time.min()
    earlier = None if value is None else earlier_by(start, value)
    if earlier is None or earlier > start or (earlier == start and name == "window"):
        template = (
            "{" + name + "} is {span!r}, and {time_column} holds {held}. Give {unit}, above 0."
        )
        raise FoldwiseError(message(template, span=span, held=held, unit=unit))
    return value


def _duration(span: Any) -> pd.Timedelta | pd.DateOffset | None:
    """A bare number is refused, since pandas would take it for nanoseconds."""
    if isinstance(span, pd.DateOffset):
        return span
    if is_finite_number(span) and span == 0:
        return pd.Timedelta(0)
    if isinstance(span, str) and any(map(str.isalpha, span)):
        if found := _CALENDAR.fullmatch(span.strip()):
            return pd.DateOffset(months=int(found[1]) * (1 if found[2] else 12))
        if re.search(r"\d ?m$", span):  # It could mean minutes or months.
            return None
        span = re.sub(r"(?i)(?<=\d) ?(weeks?|w)$", "W", re.sub(r"(?<=\d)d$", "D", span))
    elif not isinstance(span, datetime.timedelta | np.timedelta64):
        return None
    try:
        value = pd.Timedelta(span)
    except ValueError:
        return None
    return None if pd.isna(value) else value


def earlier_by(time: Any, span: Any) -> Any:
    if span is None:
        return time
    if not isinstance(time, np.datetime64):
        return time - span
    try:
        return (pd.Timestamp(time) - span).to_datetime64()
    except (OverflowError, ValueError) as error:
        raise FoldwiseError(f"{span} reaches beyond the dates that pandas can hold.") from error
