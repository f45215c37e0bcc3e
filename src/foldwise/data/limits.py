"""Sizes past which a call is refused, before it takes time or memory."""

from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message

REPEATS = 1_000
FOLDS = 20_000
CLASSES = 1_000
SWEEP_VALUES = 10_000
"""Also the trials of a search."""
VALUES_OF_A_PARAMETER = 1_000_000
CANDIDATE_BYTES = 2 * 10**9
"""One candidate's predictions, which are read whole."""
CALL_BYTES_ON_DISK = 100 * 10**9
CALL_BYTES_IN_MEMORY = 8 * 10**9


def check_count(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise FoldwiseError(f"That is more {what} than the limit of {limit:,}. {remedy}")


def check_bytes(size: float, limit: int, remedy: str) -> None:
    if size > limit:
        raise FoldwiseError(
            message(
                "The predictions would take {size:,.1f} GB, and the limit is {limit:g} GB. "
                "{remedy}",
                size=size / 1e9,
                limit=limit / 1e9,
                remedy=remedy,
            )
        )


def prediction_bytes(n_slots: int, n_classes: int) -> int:
    """The most that one candidate stores: a label, probabilities and decision values."""
    return 8 * n_slots * (1 + 2 * n_classes)
