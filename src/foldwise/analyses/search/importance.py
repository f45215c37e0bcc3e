"""Which parameters of a search mattered."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from foldwise.data.rows import Array
from foldwise.data.text import are_numbers, from_text
from foldwise.store.records import SearchRecord, Trial

_MOST_LEVELS = 5
_BINS = 3


def importance(search: SearchRecord, trials: Sequence[Trial], scores: Array) -> dict[str, float]:
    """For each parameter that varies, the share of the variance in rank that it alone explains.

    Ranks keep a few very poor trials from deciding. A share that chance could explain is 0.
    """
    table = pd.DataFrame([trial.parameters for trial in trials]).fillna("")[np.isfinite(scores)]
    scores = scores[np.isfinite(scores)]
    best_of_fit = np.arange(len(table))
    if unshared := [name for name in table if name not in search.shared]:
        # Trials that share a fit are not independent, so the best stands for them all.
        order = np.argsort(-scores, kind="stable")
        best_of_fit = order[~table.iloc[order].duplicated(unshared).to_numpy()]
    shares = {}
    for name in (name for name in table if table[name].nunique() > 1):
        rows = slice(None) if name in search.shared or search.is_whole_grid else best_of_fit
        texts = table[name].to_numpy()[rows]
        shares[name] = _share_explained(texts, scores[rows], search.is_whole_grid)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _share_explained(texts: Array, scores: Array, is_whole_grid: bool) -> float:
    """In a sample this is eta squared from the H of Kruskal and Wallis (1952), less its bias."""
    levels, ranks = _levels(texts, is_whole_grid), stats.rankdata(scores)
    n, k = len(ranks), levels.max(initial=0) + 1
    if k < 2 or not ranks.var():
        return 0.0
    means = np.bincount(levels, ranks) / np.bincount(levels)
    share = float(means[levels].var() / ranks.var())
    if is_whole_grid:
        return share
    h = (n - 1) * share
    return (h - k + 1) / (n - k) if n > k and h > stats.chi2.isf(0.05, k - 1) else 0.0


def _levels(texts: Array, is_whole_grid: bool) -> Array:
    values = [from_text(text) for text in texts]
    if not is_whole_grid and len(set(texts)) > _MOST_LEVELS and are_numbers(values):
        texts = (stats.rankdata(values, method="min") - 1) * _BINS // len(values)
    return np.unique(texts, return_inverse=True)[1]
