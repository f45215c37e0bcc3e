"""The rows that candidates predict worst."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from foldwise.analyses.predictions import mean_predictions
from foldwise.analyses.result import Result, fields_of, plain
from foldwise.analyses.section import Section, Subject
from foldwise.data.columns import is_finite_number
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.rows import Array
from foldwise.data.text import first_few, value_text
from foldwise.engine.arguments import read_share
from foldwise.engine.masks import USUAL_OUTLIER_SHARE, remember_mask, smallest_losses, worst_rows
from foldwise.engine.predictability import measure_predictability, stored_predictability
from foldwise.engine.session import Session
from foldwise.store.records import Candidate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 8
_RARE = 0.5
"""A class is rare if it has less than this share of what an even split would give it."""


class Predictability(float):
    """A cross-validated AUC for telling outliers from the features: 0.5 is chance, 1 is certain."""

    interval: tuple[float, float]

    def __new__(cls, auc: float, low: float = 0.0, high: float = 1.0) -> Self:
        self = super().__new__(cls, auc)
        self.interval = (max(0.0, low), min(1.0, high))
        return self

    @property
    def auc(self) -> float:
        return float(self)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Outliers(Result):
    """The rows with the worst out-of-fold predictions, from `Study.outliers`.

    `len` gives their number. Holdout rows are never among them. To score without such rows, use the
    `ignore` argument of `Study.compare`. To train without them, use `Trimmed`.

    Attributes
    ----------
    names : tuple of str
        The candidates that all predict these rows badly.
    mask : ndarray of bool of shape (n_samples,)
        True for each outlier, over all the rows of your `X`.
    fraction : float
        Their share of the rows that were tested.
    threshold : float
        Every outlier has at least this absolute residual, or log loss.
    loss_share : float
        Their share of the squared error, or of the log loss.
    sides : dict of str to int
        How many lie "above" and "below" their prediction, or how many are in each class.
    mean_shift : float or None
        How far the target's mean moves without them. It is None for classification.
    predictability : float or None
        The cross-validated AUC of a small random forest that tries to recognise the outliers from
        the features; 0.5 is chance. It has an `interval` attribute. It is None if the study has no
        features, or if there are too few outliers.
    rows : DataFrame
        The columns of `to_frame` for every tested row, and the boolean column `outlier`.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
    >>> outliers = study.outliers()
    >>> len(outliers), outliers.sides
    (7, {'above': 7, 'below': 0})
    """

    names: tuple[str, ...]
    mask: Array
    fraction: float
    threshold: float
    loss_share: float
    sides: dict[str, int]
    mean_shift: float | None
    rows: pd.DataFrame
    predictability: Predictability | None

    def __len__(self) -> int:
        return int(self.mask.sum())

    @property
    def headline(self) -> str:
        return (
            f"{len(self):,} of {len(self.rows):,} rows ({self.fraction:.1%}) are outliers "
            f"for {first_few(self.names)}"
        )

    @property
    def summary(self) -> pd.DataFrame | None:
        """The worst few."""
        worst = self.to_frame().head(_MOST_PRINTED).rename(columns={"miss": self._loss_name})
        table = worst.astype(object).map(value_text).reset_index(drop=True)
        label = str(worst.index.name or "row")
        table.insert(0, label, list(map(str, worst.index)), allow_duplicates=True)
        return table if len(table) else None

    @property
    def remarks(self) -> list[str]:
        if not len(self):
            return [f"No {self._loss_name} is that large. Lower the threshold, or raise the share."]
        if self.mean_shift is None:
            classes = first_few((f"{n:,} of class {label}" for label, n in self.sides.items()), 8)
            facts = [f"There are {classes}. They make up {self.loss_share:.0%} of the log loss."]
        else:
            facts = [
                f"{self.sides['above']:,} lie above their prediction and {self.sides['below']:,} "
                f"below, by {self.threshold:.3g} or more.",
                f"They make up {self.loss_share:.0%} of the squared error. Without them the "
                f"target's mean moves by {self.mean_shift:+.3g}.",
            ]
        return [*facts, *self._about_predictability(), self._advice()]

    def to_frame(self) -> pd.DataFrame:
        """Get one row per outlier, worst first.

        Returns
        -------
        DataFrame
            It has the index of your data, and the columns `target`, `prediction` and `miss`, which
            is the absolute residual or the log loss.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.outliers().to_frame().head(2).round()
             target  prediction   miss
        256   346.0       205.0  141.0
        359   311.0       171.0  140.0
        """
        outliers = self.rows[self.rows["outlier"].to_numpy()].drop(columns="outlier")
        return outliers.sort_values("miss", ascending=False, kind="stable")

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain values that can be written as JSON.

        Returns
        -------
        dict
            The result's values by name. A number that is infinite or unknown is None.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.outliers().to_dict()["count"]
        7
        """
        frame, known = self.to_frame(), self.predictability
        records = zip(frame.index, frame.to_dict("records"), strict=True)
        more = {
            "count": len(self),
            "predictability": None
            if known is None
            else {"auc": known.auc, "interval": known.interval},
            "positions": np.flatnonzero(self.mask),
            "outliers": [{"index": label} | record for label, record in records],
        }
        return fields_of(self, "mask", "rows") | plain(more)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the target beside the residuals, or the losses by class, and mark the outliers.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            The axes to draw on. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the plot.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.outliers().plot().figure.savefig("outliers.png")
        """
        from foldwise.plots import canvas, residuals

        ax = canvas.axes_for(ax)
        target, prediction, loss, is_outlier = (each.to_numpy() for _, each in self.rows.items())
        if self.mean_shift is None:
            residuals.class_losses(ax, target, loss, is_outlier, self.headline)
        else:
            residuals.residuals(ax, target, prediction, is_outlier, self.headline)
        return ax

    @property
    def _loss_name(self) -> str:
        return "log loss" if self.mean_shift is None else "absolute residual"

    def _advice(self) -> str:
        labels = self.rows["target"].iloc[: len(self.rows) if self.mean_shift is None else 0]
        shares = labels.astype(str).value_counts(normalize=True)
        rare = shares.index[shares * len(shares) < _RARE]
        if sum(self.sides.get(label, 0) for label in rare) > len(self) / 2:
            template = "Most are of a rare class, which a model needs to learn from, so keep them."
            hint = " To flag more of that class, see {try_thresholds}." * (len(shares) == 2)
            return message(template + hint, name=self.names[0])
        return message(
            "That does not settle whether to drop them. To find out, {add_trimmed} and compare it "
            "with the model.",
            share=f"{min(self.fraction, 0.5):.2g}",
        )

    def _about_predictability(self) -> list[str]:
        if (auc := self.predictability) is None:
            return []
        low, high = auc.interval
        finding = "no better than chance" if low <= 0.5 else "well" if auc >= 0.8 else "in part"
        return [
            f"The features predict them {finding}: AUC {auc:.2f} (95% CI {low:.2f} to {high:.2f})."
        ]


def outliers(
    session: Session, names: Sequence[str], fraction: float | None, threshold: float | None
) -> Outliers:
    candidates = list(map(session.registry().get, names)) or [session.registry().get(None)]
    losses = smallest_losses(session, candidates)
    marked = _mark(losses, fraction, threshold)
    remember_mask(session, marked, candidates)
    return _describe(session, candidates, losses, marked, measure_predictability(session, marked))


def report_section(subject: Subject) -> Section:
    """The report makes no fit, so it shows the predictability only if that is stored."""
    session = subject.session
    candidates = [session.registry().get(subject.choice)]
    losses = smallest_losses(session, candidates)
    marked = worst_rows(losses, USUAL_OUTLIER_SHARE)
    found = _describe(session, candidates, losses, marked, stored_predictability(session, marked))
    return Section(
        anchor="outliers",
        menu="Outliers",
        title="The target and its outliers",
        introduction="The rows that are predicted worst when they are left out of the fit. No "
        "holdout row is shown.",
        cards=[found.card("The target's spread beside each row's error, with outliers marked")],
    )


def _mark(losses: Array, fraction: float | None, threshold: float | None) -> Array:
    if threshold is None:
        share = USUAL_OUTLIER_SHARE if fraction is None else read_share(fraction, "fraction")
        return worst_rows(losses, share)
    if fraction is not None:
        raise FoldwiseError(message("Give either {fraction} or {threshold}, not both."))
    if not (is_finite_number(threshold) or threshold == np.inf) or threshold <= 0:
        raise FoldwiseError(f"threshold is {threshold!r}. Give a residual, or a log loss, above 0.")
    marked = losses > threshold
    if marked.sum() > np.count_nonzero(~np.isnan(losses)) / 2:
        raise FoldwiseError(
            f"Over half of the rows have a loss above {threshold}, so those are not outliers. "
            f"Give a threshold well above the median loss, {np.nanmedian(losses):.3g}."
        )
    return marked


def _describe(
    session: Session,
    candidates: Sequence[Candidate],
    losses: Array,
    marked: Array,
    auc: list[float] | None,
) -> Outliers:
    setup, rows, tested = session.setup, session.setup.rows, ~np.isnan(losses)
    predicted = np.mean(
        [mean_predictions(session, each, votes=True) for each in candidates], axis=0
    )
    weights = np.where(tested, 1.0 if rows.weights is None else rows.weights, 0)
    totals = weights * np.where(tested, losses, 0) ** (2 if rows.classes is None else 1)
    if rows.classes is None:
        above = int((rows.target > predicted)[marked].sum())
        sides = {"above": above, "below": int(marked.sum()) - above}
        without = np.average(rows.target[~marked], weights=weights[~marked])
        mean_shift = float(without - np.average(rows.target, weights=weights))
    else:
        sides = pd.Series(rows.labels[marked]).astype(str).value_counts().to_dict()
        predicted, mean_shift = rows.classes[np.argmax(predicted, axis=1)], None
    columns = {"target": rows.labels, "prediction": predicted, "miss": losses, "outlier": marked}
    mask = setup.spread(marked, False)
    mask.flags.writeable = False
    return Outliers(
        names=tuple(each.label for each in candidates),
        mask=mask,
        fraction=float(marked.sum() / tested.sum()),
        threshold=float(losses[marked].min() if marked.any() else np.nanmax(losses)),
        loss_share=float(totals[marked].sum() / (totals.sum() or 1)),
        sides=sides,
        mean_shift=mean_shift,
        rows=pd.DataFrame(columns, index=setup.index[setup.positions])[tested],
        predictability=Predictability(*auc) if auc else None,
    )
