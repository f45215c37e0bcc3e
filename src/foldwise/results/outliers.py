"""The rows that candidates miss worst."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from foldwise.data.rows import Array
from foldwise.results.phrases import some, value_text
from foldwise.results.result import Result, fields_of, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 8


class Predictability(float):
    """A cross-validated AUC for telling outliers from the features: 0.5 is chance, 1 is certain."""

    interval: tuple[float, float]

    def __new__(cls, auc: float, interval: tuple[float, float] = (0.0, 1.0)) -> Self:
        self = super().__new__(cls, auc)
        self.interval = (max(0.0, interval[0]), min(1.0, interval[1]))
        return self

    @property
    def auc(self) -> float:
        return float(self)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Outliers(Result):
    """The rows that all the named candidates miss worst, out of fold. Never holdout rows."""

    names: tuple[str, ...]
    mask: Array
    """True for an outlier, over all the rows of the user's table."""
    fraction: float
    """Their share of the rows that were tested."""
    threshold: float
    """Every outlier is missed by at least this much: an absolute error, or a log loss."""
    loss_share: float
    """Their share of the squared error, or of the log loss."""
    sides: dict[str, int]
    """How many lie "above" and "below" their prediction, or in each class."""
    mean_shift: float | None
    """How far the target's mean moves without them; None for classes."""
    rows: pd.DataFrame
    """Every tested row's `target`, `prediction`, `miss` and `outlier`, under the user's index."""
    _predictability: Callable[[], Predictability | None]

    def __getstate__(self) -> dict[str, Any]:
        # The function leads back to the study's open file.
        return vars(self) | {"predictability": self.predictability, "_predictability": None}

    def __len__(self) -> int:
        return int(self.mask.sum())

    @cached_property
    def predictability(self) -> Predictability | None:
        """Takes a few small fits, once. None without the features, or with too few outliers."""
        return self._predictability()

    @property
    def headline(self) -> str:
        return (
            f"{len(self):,} of {len(self.rows):,} rows ({self.fraction:.1%}) are outliers "
            f"for {some(self.names)}"
        )

    @property
    def summary(self) -> pd.DataFrame | None:
        """The worst few."""
        worst = self.to_frame().head(_MOST_PRINTED)
        table = worst.astype(object).map(value_text).reset_index(drop=True)
        label = str(worst.index.name or "row")
        table.insert(0, label, list(map(str, worst.index)), allow_duplicates=True)
        return table if len(table) else None

    @property
    def remarks(self) -> list[str]:
        if not len(self):
            return ["No row is missed by that much. Lower the threshold, or give a larger share."]
        if self.mean_shift is None:
            classes = some((f"{n:,} of class {label}" for label, n in self.sides.items()), 8)
            facts = [f"There are {classes}. They carry {self.loss_share:.0%} of the log loss."]
        else:
            facts = [
                f"{self.sides['above']:,} lie above their prediction and {self.sides['below']:,} "
                f"below, by {self.threshold:.3g} or more.",
                f"They carry {self.loss_share:.0%} of the squared error. Without them the "
                f"target's mean moves by {self.mean_shift:+.3g}.",
            ]
        share = f"{min(self.fraction, 0.5):.2g}"
        advice = (
            "That does not settle whether to drop them. To find out, add "
            f"fw.Trimmed(model, fraction={share}) and compare it with the model."
        )
        return [*facts, *self._about_predictability(), advice]

    def to_frame(self) -> pd.DataFrame:
        """The outliers under the user's index, worst first."""
        outliers = self.rows[self.rows["outlier"].to_numpy()].drop(columns="outlier")
        return outliers.sort_values("miss", ascending=False, kind="stable")

    def to_dict(self) -> dict[str, Any]:
        frame, known = self.to_frame(), self.predictability
        records = zip(frame.index, frame.to_dict("records"), strict=True)
        more = {
            "count": len(self),
            "predictability": known and {"auc": known.auc, "interval": known.interval},
            "positions": np.flatnonzero(self.mask),
            "outliers": [{"index": label} | record for label, record in records],
        }
        return fields_of(self, "mask", "rows") | plain(more)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the target's box plot beside the residuals, outliers marked."""
        from foldwise.results import drawing

        return drawing.outliers(self, ax)

    def _about_predictability(self) -> list[str]:
        auc = self.predictability
        if auc is None:
            return []
        low, high = auc.interval
        finding = "no better than chance" if low <= 0.5 else "well" if auc >= 0.8 else "in part"
        return [
            f"The features predict them {finding}: AUC {auc:.2f}, 95% interval {low:.2f} to "
            f"{high:.2f}."
        ]
