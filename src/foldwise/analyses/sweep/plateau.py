"""Find the top of a curve of scores, and the plateau around it.

Scores come as an array with one dimension per parameter, ordered ones sorted, NaN where missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foldwise.data.rows import Array

_PLATEAU_TOLERANCE = 0.005
"""Of the best value's loss. "Not significantly worse" gives a far wider, and worse, plateau."""
_VALUES_PER_STEP_OF_RADIUS = 14


@dataclass(frozen=True, eq=False)
class Peak:
    smoothed: Array
    top: tuple[int, ...]
    plateau: Array
    """A mask, shaped like the scores."""


def find_peak(scores: Array, ordered: Sequence[bool], perfect: float | None) -> Peak:
    """Smooth with medians, which unlike means never move the top of a clean, lopsided curve."""
    step = [int(is_ordered) for is_ordered in ordered]
    neighbours = np.fmax.reduce(_windows(scores, step, own=False), axis=-1)
    clipped = np.where(neighbours < scores, neighbours, scores)
    radius = [
        s * (n // _VALUES_PER_STEP_OF_RADIUS) for s, n in zip(step, scores.shape, strict=True)
    ]
    known = ~np.isnan(scores)
    smoothed = np.full(scores.shape, np.nan)
    smoothed[known] = np.nanmedian(_windows(clipped, radius, extend=True)[known], axis=-1)

    # Medians leave a flat top, so the finer curves break the tie.
    first = np.lexsort([-each.ravel() for each in (scores, clipped, smoothed)])[0]
    top = tuple(int(place) for place in np.unravel_index(first, scores.shape))
    flat_top = _run_around(top, smoothed == smoothed[top], step)
    if np.count_nonzero(flat_top & ~(neighbours > scores)) <= 1:
        smoothed[flat_top] = scores[flat_top]  # One clean peak needs no smoothing.

    loss = abs(smoothed[top] - (perfect or 0.0))
    as_good = smoothed >= smoothed[top] - _PLATEAU_TOLERANCE * loss
    return Peak(smoothed, top, _run_around(top, as_good, step))


def _windows(values: Array, radius: Sequence[int], own: bool = True, extend: bool = False) -> Array:
    """Each value's neighbours within `radius`, along a new last dimension."""
    widths = [(each, each) for each in radius]
    padded = (
        np.pad(values, widths, "edge") if extend else np.pad(values, widths, constant_values=np.nan)
    )
    shape = [2 * each + 1 for each in radius]
    windows = sliding_window_view(padded, shape).reshape(*values.shape, -1).copy()
    if not own:
        windows[..., windows.shape[-1] // 2] = np.nan
    return windows


def _run_around(start: tuple[int, ...], allowed: Array, step: Sequence[int]) -> Array:
    """The allowed places that can be reached from `start`, moving along ordered axes only."""
    from scipy import ndimage

    seed = np.zeros(allowed.shape, dtype=bool)
    seed[start] = True
    moves = np.ones([2 * each + 1 for each in step], dtype=bool)
    return ndimage.binary_propagation(seed, moves, allowed)
