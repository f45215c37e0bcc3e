"""Which rows `ignore=` leaves out, and whom that favours."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.rows import Array
from foldwise.metrics import row_losses
from foldwise.results.derive.archive import Archive
from foldwise.store import Candidate, digest_of

Ignore = float | Array | None
"""A share of the rows, or a mask over those outside the holdout."""


@dataclass(frozen=True, eq=False)
class Mask:
    rows: Array
    drawn_from: frozenset[str] = frozenset()
    """The digests of the predictions from whose errors `study.outliers` drew it."""


def resolve_mask(archive: Archive, ignore: Ignore, compared: Iterable[Candidate]) -> Mask | None:
    if ignore is None:
        return None
    if isinstance(ignore, np.ndarray):
        return Mask(ignore, drawn_from(archive, ignore))
    return Mask(worst_rows(joint_misses(archive, compared), ignore))


def joint_misses(archive: Archive, candidates: Iterable[Candidate]) -> Array:
    """For each row, the smallest of the candidates' misses.

    A mean would let a crowd of near twins pick the rows, and would hide the blunders of a single
    model. The minimum marks only rows that every candidate misses.
    """
    rows, folds = archive.record.rows, archive.record.folds
    misses = np.full(len(rows), np.inf)
    for candidate in {each.digest: each for each in candidates}.values():
        misses = np.minimum(misses, row_losses(rows, folds, archive.predictions(candidate)))
    return misses if rows.weights is None else np.where(rows.weights > 0, misses, np.nan)


def worst_rows(misses: Array, share: float) -> Array:
    tested = np.count_nonzero(~np.isnan(misses))
    mask = np.zeros(len(misses), dtype=bool)
    mask[np.argsort(-misses, kind="stable")[: round(share * tested)]] = True
    return mask


def check_share(share: Any, name: str) -> float:
    if (
        isinstance(share, bool)
        or not isinstance(share, numbers.Real)
        or not 0 <= float(share) <= 0.5
    ):
        raise FoldwiseError(f"{name} is {share!r}. Give a share of the rows from 0 to 0.5.")
    return float(share)


def remember_mask(archive: Archive, mask: Array, candidates: Iterable[Candidate]) -> None:
    """A mask is known again by its content, however the user copies or converts it."""
    if not mask.any():
        return
    digests = sorted(drawn_from(archive, mask) | {str(each.digest) for each in candidates})
    try:
        archive.store.masks[digest_of(mask)] = digests
    except StoreError:
        archive.masks[digest_of(mask)] = digests


def drawn_from(archive: Archive, mask: Array) -> frozenset[str]:
    digest = digest_of(mask)
    return frozenset(archive.masks.get(digest) or archive.store.masks.get(digest, ()))
