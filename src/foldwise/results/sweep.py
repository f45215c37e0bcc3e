"""How the score moves with one or two parameters."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.rows import Array
from foldwise.results.comparison import Comparison
from foldwise.results.grid import Grid, Setting
from foldwise.results.phrases import count, setting_text, some, value_text
from foldwise.results.result import Result, plain
from foldwise.results.standing import Standing, masking_remark, standings_frame, standings_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 12
_MOST_FAILURES_PRINTED = 3


@dataclass(frozen=True)
class Reading:
    """What the curve says. A setting here leaves out seeds and parameters that change nothing."""

    smoothed: tuple[float, ...]
    best: Setting | None = None
    plateau: tuple[Setting, ...] = ()
    spike: Setting | None = None
    """Where the highest single score lies, if that is off the plateau."""
    at_edge: tuple[str, ...] = ()
    """The parameters whose best value is their lowest or highest."""
    without_effect: tuple[str, ...] = ()
    is_noise: bool = False
    """Whether no value is surely better than another."""
    stopped_too_soon: bool = False
    """Whether a race under another metric or mask stopped values that could be best here."""


@dataclass(frozen=True, eq=False)
class Film:
    """Out-of-fold predictions along one feature, a frame for each of some values of a sweep."""

    feature: str
    x: Array
    target: Array
    """For classes, 1 for the class whose probability is shown and 0 for the others."""
    target_name: str
    outliers: Array
    frames: dict[str, Array]
    """Each row's prediction, by the frame's caption."""
    is_only_feature: bool


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Sweep(Result):
    """Every value against the candidate that the sweep is around."""

    grid: Grid
    metric: str
    baseline_score: float
    standings: tuple[Standing, ...]
    """One for each of `grid.settings`."""
    failed: dict[str, str]
    """Why each value that failed did, by its name."""
    reading: Reading
    representative: str
    """The name of the value that stands for the sweep: the best or, among seeds, the middle one."""
    comparison: Comparison | None
    """The best value against the baseline."""
    tried: int
    ignored: int = 0
    all_rows: tuple[Standing, ...] | None = None
    """Under `ignore=`, the same values with no row left out."""
    _film: Callable[[Grid, Any, int], Film] | None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_film": None}  # It leads back to the study's open file.

    @property
    def name(self) -> str:
        return self.grid.label

    @property
    def best(self) -> Setting | None:
        """The top of the smoothed curve. None for seeds, or if the parameter changes nothing."""
        return self.reading.best and dict(self.reading.best)

    @property
    def plateau(self) -> list[Setting]:
        """The unbroken run of values around `best` that are about as good."""
        return [dict(setting) for setting in self.reading.plateau]

    @property
    def headline(self) -> str:
        if self.grid.is_ablation:
            pairs = zip(self.grid.axes[0].values, self.standings, strict=True)
            needed = some(str(left_out) for left_out, each in pairs if each.verdict == "worse")
            finding = f"needs {needed}" if needed else "is not shown to need any one of these"
            return f"{self.grid.base_name} {finding}"
        values = count(len(self.standings), "value")
        if self.best is None:
            return f"{self.name} has no best among its {values}"
        return f"{self.grid.base_name}: best {setting_text(self.best)}, of {values}"

    @property
    def summary(self) -> pd.DataFrame | None:
        """Every value of a short sweep, and both ends of a long list of choices."""
        is_long = len(self.standings) > _MOST_PRINTED
        if is_long and any(axis.is_ordered or axis.is_seed for axis in self.grid.axes):
            return None
        table = standings_text(self.standings, self.all_rows, self.metric)
        table["verdict"] = table["verdict"].where(table[self.metric] != "", self._statuses())
        settings = [list(map(value_text, each.values())) for each in self.grid.settings]
        names = [axis.name for axis in self.grid.axes]
        table = pd.concat([pd.DataFrame(settings, columns=names), table], axis=1)
        if not is_long:
            return table
        ranked = pd.Series([each.score for each in self.standings]).dropna().sort_values().index
        ends = [*ranked[: _MOST_PRINTED // 2], *ranked[-_MOST_PRINTED // 2 :]]
        return table.loc[list(dict.fromkeys(ends))[::-1]]

    @property
    def remarks(self) -> list[str]:
        remarks = [*self._about_best(), *self._cautions()]
        if self.all_rows is not None:
            remarks.append(masking_remark(self.ignored, self.standings, self.all_rows))
        if repeats := sorted(self.grid.stopped.values()):
            when = " to ".join(map(str, dict.fromkeys([repeats[0], repeats[-1]])))
            remarks.append(f"The race stopped {count(len(repeats), 'value')} after repeat {when}.")
        failures = [f"{name} {why}" for name, why in self.failed.items()]
        if len(failures) > _MOST_FAILURES_PRINTED:
            failures[_MOST_FAILURES_PRINTED:] = [f"{len(failures):,} values failed; see .failed."]
        return remarks + failures

    def to_frame(self) -> pd.DataFrame:
        """A row a value. `status` says which failed, and which a race stopped and when."""
        frame = standings_frame(self.standings, self.all_rows).drop(columns="name")
        frame["smoothed"], frame["status"] = self.reading.smoothed, self._statuses()
        if self.grid.race:
            frame["stopped_after"] = [self.grid.stopped.get(k, math.nan) for k in self.grid.keys]
        settings = self.grid.settings
        for place, axis in enumerate(self.grid.axes):
            # As objects, since pandas would turn 3 and None into 3.0 and NaN.
            values = pd.Series([each[axis.name] for each in settings], dtype=object)
            is_uniform = len(set(map(type, axis.values))) == 1 or axis.is_ordered
            column = values.infer_objects() if is_uniform else values
            frame.insert(place, axis.name, column, allow_duplicates=True)
        return frame

    def to_dict(self) -> dict[str, Any]:
        facts = {"name": self.name, "baseline": self.grid.base_name}
        shown = ("metric", "baseline_score", "comparison", "tried", "ignored", "failed")
        reading = {name: value for name, value in vars(self.reading).items() if name != "smoothed"}
        values = {"values": self.to_frame().to_dict("records")}
        return plain(facts | reading | {name: getattr(self, name) for name in shown} | values)

    def plot(
        self, ax: "Axes | None" = None, kind: Literal["difference", "t", "3d"] = "difference"
    ) -> "Axes":
        """Draw the difference from the baseline: a curve with its band, or a heat map.

        `kind="t"` draws the paired t instead, and `kind="3d"` two parameters as a 3-D scatter.
        """
        from foldwise.results import drawing

        kinds = ("difference", "t", "3d")[: 1 + len(self.grid.axes)]
        if kind not in kinds:
            raise unknown("kind of plot for this sweep", kind, kinds)
        return drawing.sweep(self, kind, ax)

    def animate(self, path: str | os.PathLike[str], feature: Any = None, frames: int = 20) -> Path:
        """Write a GIF of the out-of-fold predictions along one feature, as the parameter grows."""
        from foldwise.results import drawing

        if self._film is None:
            raise FoldwiseError("A copy of a sweep has no predictions. Take it from study.sweeps.")
        if len(self.grid.axes) > 1:
            raise FoldwiseError("Only a sweep of one parameter can be animated. Sweep just one.")
        if not isinstance(frames, int) or frames < 1:
            raise FoldwiseError(f"frames is {frames!r}. Give a whole number, 1 or more.")
        drawing.film(self._film(self.grid, feature, frames), Path(path))
        return Path(path)

    def _statuses(self) -> list[str]:
        stopped = {key: f"stopped after repeat {n}" for key, n in self.grid.stopped.items()}
        pairs = zip(self.grid.keys, self.standings, strict=True)
        return [self.failed.get(each.name) or stopped.get(key, "ok") for key, each in pairs]

    def _about_best(self) -> list[str]:
        best = self.comparison
        if best is None:
            return []
        if self.grid.is_ablation:
            return [f"The intervals allow for the {count(self.tried, 'candidate')} tried."]
        verdict = f"Against {best.baseline}: {best.verdict or 'no verdict'}"
        if best.alone.verdict != best.verdict:
            verdict += f" (had it been the only one: {best.alone.verdict})"
        lines = [
            f"{verdict}, allowing for the {count(self.tried, 'candidate')} tried.",
            best.figures,
        ]
        if len(self.plateau) > 1:
            ranges = (
                f"{name} {' to '.join(map(value_text, sorted({min(values), max(values)})))}"
                for name, values in self._plateau_values().items()
            )
            lines.append(f"About as good: {', '.join(ranges)} ({len(self.plateau):,} values).")
        return lines

    def _plateau_values(self) -> dict[str, list[Any]]:
        ordered = [axis.name for axis in self.grid.axes if axis.is_ordered]
        plateau = self.plateau
        return {name: [each[name] for each in plateau] for name in ordered if name in plateau[0]}

    def _cautions(self) -> list[str]:
        reading, cautions = self.reading, []
        if self.grid.is_ablation:
            return ["A model that names a column fails without it."] * bool(self.failed)
        if reading.stopped_too_soon:
            cautions.append(
                "The race went by another metric or other rows, and stopped values that could be "
                "best here. Sweep with race=False to finish them."
            )
        for name in reading.without_effect:
            cautions.append(
                f"{name} changes nothing: every value gives the same predictions. Check its "
                "spelling, and whether an alias or another parameter overrides it."
            )
        if seeds := [axis.name for axis in self.grid.axes if axis.is_seed]:
            cautions.append(f"Seeds ({some(seeds)}) differ by luck alone; keep them all, not one.")
        if reading.is_noise:
            cautions.append("No value is surely better than another: the curve may be only noise.")
        if reading.at_edge:
            edges = some(reading.at_edge)
            cautions.append(f"The best {edges} lies at the edge of the range that was tried.")
        if reading.spike:
            spike = setting_text(reading.spike)
            cautions.append(f"The highest single score, at {spike}, is a spike and not trusted.")
        return cautions
