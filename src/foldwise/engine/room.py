"""How many trials' predictions a study has room for."""

from foldwise.data import limits
from foldwise.data.messages import message
from foldwise.engine.session import Session


def check_room(session: Session, n_trials: int, n_folds: int | None = None) -> None:
    size = n_trials * _bytes_per_trial(session, n_folds)
    if session.store.path is None:
        remedy = "Try fewer values, use fewer repeats, or keep the study on disk with {path}."
        limits.check_bytes(size, limits.CALL_BYTES_IN_MEMORY, message(remedy))
    limits.check_bytes(size, limits.CALL_BYTES_ON_DISK, "Try fewer values or repeats.")


def room_for_trials(session: Session, n_folds: int) -> int:
    limit = limits.CALL_BYTES_ON_DISK if session.store.path else limits.CALL_BYTES_IN_MEMORY
    return limit // _bytes_per_trial(session, n_folds)


def _bytes_per_trial(session: Session, n_folds: int | None) -> int:
    rows, folds = session.setup.rows, session.setup.folds
    return limits.prediction_bytes(int(folds.bounds[n_folds or len(folds)]), rows.n_classes)
