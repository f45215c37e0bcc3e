"""Out-of-fold predictions, row by row."""

import numpy as np
import pandas as pd

from foldwise.data.rows import Array
from foldwise.engine.session import Session
from foldwise.store.records import Candidate


def predictions_table(session: Session, candidate: Candidate) -> pd.Series | pd.DataFrame:
    setup = session.setup
    values = setup.spread(mean_predictions(session, candidate), np.nan)
    if setup.classes is None:
        return pd.Series(values, index=setup.index, name=candidate.label)
    in_order = values[:, list(setup.class_order)] if setup.class_order else values
    return pd.DataFrame(in_order, index=setup.index, columns=setup.classes)


def mean_predictions(session: Session, candidate: Candidate, votes: bool = False) -> Array:
    """Averaged over the repeats: values, or each class's probability.

    With `votes`, or for a model without probabilities, a class gets its share of the labels.
    """
    predictions, classes = session.scoring.predictions(candidate), session.setup.rows.classes
    folds = session.setup.folds.first_repeats(session.scoring.repeats_of(candidate))
    if classes is None:
        return folds.mean_by_row(predictions.predict)
    if votes or predictions.proba is None:
        return folds.mean_by_row(predictions.predict[:, np.newaxis] == np.arange(len(classes)))
    return folds.mean_by_row(predictions.proba)
