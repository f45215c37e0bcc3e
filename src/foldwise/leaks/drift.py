"""How new rows differ from the old ones, column by column."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from foldwise.data.errors import listing
from foldwise.data.rows import Array
from foldwise.data.text import value_text
from foldwise.leaks.columns import Column, ranks
from foldwise.leaks.finding import Finding

_MOST_BINS, _EXPECTED_PER_BIN = 10, 10
_ALPHA, _LEAST_AUC = 0.005, 0.56
_MOST_LISTED = 20


@dataclass(frozen=True)
class ColumnDrift:
    column: Any
    auc: float
    """How well it alone tells new rows from old: 0.5 is not at all, and 1 is always."""
    has_drifted: bool
    """Whether that is beyond chance, and large enough to matter."""
    new_categories: tuple[Any, ...] = ()
    """The most common of those that no old row has."""
    old_range: tuple[Any, Any] | None = None
    new_range: tuple[Any, Any] | None = None
    is_higher: bool | None = None
    """Whether new values tend to be higher than old ones; None if neither is clear."""
    n_unseen: int = 0
    """The number of new rows with a new category, or a value outside the old range."""

    @property
    def novelty(self) -> str:
        """What is new in it, as a sentence, if anything is."""
        rows = f"{self.n_unseen:,} new {'row has' if self.n_unseen == 1 else 'rows have'}"
        if self.new_categories:
            examples = listing(self.new_categories[:4])
            return f"{rows} a new category in {self.column!r}, such as {examples}."
        if not (self.n_unseen and self.old_range and self.new_range):
            return ""
        old, new = (" to ".join(map(value_text, ends)) for ends in (self.old_range, self.new_range))
        return (
            f"{rows} a value outside the old range of {self.column!r}: it was {old}, and is {new}."
        )

    @property
    def is_far_outside(self) -> bool:
        """By more than the whole old range, as after a change of unit."""
        if self.old_range is None or self.new_range is None:
            return False
        (low, high), (new_low, new_high) = self.old_range, self.new_range
        return bool(high > low and max(low - new_low, new_high - high) > 3 * (high - low))

    @property
    def finding(self) -> Finding:
        evidence = (
            f"Column {self.column!r} alone tells new rows from old with an AUC of {self.auc:.2f}."
        )
        if self.is_higher is not None:
            evidence += f" Its new values tend to be {'higher' if self.is_higher else 'lower'}."
        return Finding("drift", self.column, f"{evidence} {self.novelty}".strip(), self.auc)


def column_drift(both: Column, n_old: int, n_columns: int) -> ColumnDrift:
    """`both` holds the old rows and then the new ones. `n_columns` are tested in all."""
    is_new = np.arange(len(both.codes)) >= n_old
    is_ordered = both.values.dtype.kind in "iufM"
    counts = _counts(both, is_new, is_ordered)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chance = chdtrc(max(len(counts) - 1, 1), np.sum((counts - expected) ** 2 / expected))
    auc = _auc(counts)
    has_drifted = bool(chance < _ALPHA / n_columns and auc >= _LEAST_AUC)
    novelties = _outside_the_range if is_ordered else _new_categories
    return ColumnDrift(both.name, auc, has_drifted, **dict(novelties(both, is_new)))


def _counts(both: Column, is_new: Array, is_ordered: bool) -> Array:
    """Old and new rows by bin, with enough rows in each bin for the chi-squared test."""
    sizes = np.bincount(both.codes + 1)
    least = _EXPECTED_PER_BIN / min(is_new.mean(), 1 - is_new.mean())
    bins = np.arange(len(sizes))
    if is_ordered and len(sizes) > _MOST_BINS:
        per_bin = max(2 * least, len(is_new) / _MOST_BINS)
        bins[1:] = 1 + (np.cumsum(sizes[1:]) - sizes[1:] / 2) // per_bin
    bins = np.where(np.bincount(bins, sizes)[bins] < least, bins.max() + 1, bins)
    if np.bincount(bins, sizes)[-1] < least:  # The small ones join the smallest of the others.
        totals = np.bincount(bins, sizes)
        bins[bins == len(totals) - 1] = np.where(totals < least, np.inf, totals).argmin()
    cells = 2 * bins[both.codes + 1] + is_new
    counts = np.bincount(cells, minlength=2 * bins.max() + 2).reshape(-1, 2)
    return counts[counts.any(axis=1)]


def _auc(counts: Array) -> float:
    """Of ranking the bins by their share of new rows."""
    old, new = (counts / counts.sum(axis=0))[np.argsort(counts[:, 1] / counts.sum(axis=1))].T
    return float(new @ (np.cumsum(old) - old / 2))


def _outside_the_range(both: Column, is_new: Array) -> Iterator[tuple[str, Any]]:
    old, new = (both.values[side & (both.codes >= 0)] for side in (~is_new, is_new))
    if len(old) and len(new):
        yield "old_range", tuple(old.agg(["min", "max"]).tolist())
        yield "new_range", tuple(new.agg(["min", "max"]).tolist())
        places = ranks(both.codes)
        above = places[is_new].mean() - places[~is_new].mean()
        yield "is_higher", bool(above > 0) if abs(above) > 0.05 * len(is_new) else None
        yield "n_unseen", int((~new.between(old.min(), old.max())).sum())


def _new_categories(both: Column, is_new: Array) -> Iterator[tuple[str, Any]]:
    is_unseen = (both.codes >= 0) & ~np.isin(both.codes, both.codes[~is_new])
    unseen = pd.Series(list(map(str, both.values[is_unseen])), dtype=object)
    yield "new_categories", tuple(unseen.value_counts().index[:_MOST_LISTED])
    yield "n_unseen", len(unseen)
