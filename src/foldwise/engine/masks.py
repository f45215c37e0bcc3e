"""Which rows `ignore=` leaves out, and which candidates that favours."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from foldwise.data.digests import digest_of
from foldwise.data.errors import StoreError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows
from foldwise.engine.session import Session
from foldwise.metrics import row_losses
from foldwise.store.records import Candidate

Ignore = float | Array | None
"""A share of the rows, or a mask over those outside the holdout."""


USUAL_OUTLIER_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Mask:
    rows: Array
    drawn_from: frozenset[str] = frozenset()
    """The identities of the candidates from whose errors `study.outliers` drew it."""


def resolve_mask(session: Session, ignore: Ignore, compared: Iterable[Candidate]) -> Mask | None:
    if ignore is None:
        return None
    if isinstance(ignore, np.ndarray):
        return Mask(ignore, drawn_from(session, ignore))
    return Mask(worst_rows(smallest_losses(session, compared), ignore))


def smallest_losses(session: Session, candidates: Iterable[Candidate]) -> Array:
    """For each row, the smallest of the candidates' losses.

    A mean would let many similar candidates pick the rows, and would hide one model's large
    errors. The minimum marks only rows that every candidate predicts badly.
    """
    scoring, distinct = session.scoring, {each.digest: each for each in candidates}.values()
    folds = session.setup.folds.first_repeats(scoring.repeats_of(*distinct))
    predictions = (scoring.predictions(each, folds.repeats) for each in distinct)
    return smallest_losses_of(session.setup.rows, folds, predictions)


def smallest_losses_of(rows: Rows, folds: Folds, predictions: Iterable[Predictions]) -> Array:
    losses = np.full(len(rows), np.inf)
    for each in predictions:
        losses = np.minimum(losses, row_losses(rows, folds, each))
    return losses if rows.weights is None else np.where(rows.weights > 0, losses, np.nan)


def worst_rows(losses: Array, share: float) -> Array:
    tested = np.count_nonzero(~np.isnan(losses))
    mask = np.zeros(len(losses), dtype=bool)
    mask[np.argsort(-losses, kind="stable")[: round(share * tested)]] = True
    return mask


def remember_mask(session: Session, mask: Array, candidates: Iterable[Candidate]) -> None:
    """A mask is recognised by its content, however the user copies or converts it."""
    if not mask.any():
        return
    identities = sorted(drawn_from(session, mask) | {str(each.identity) for each in candidates})
    try:
        session.store.masks[digest_of(mask)] = identities
    except StoreError:
        session.unstored_masks[digest_of(mask)] = identities


def drawn_from(session: Session, mask: Array) -> frozenset[str]:
    digest = digest_of(mask)
    return frozenset(session.unstored_masks.get(digest) or session.store.masks.get(digest, []))
