"""The part of a candidate's loss that is due to the luck of its training rows."""

import numpy as np

from foldwise.data.errors import FoldwiseError
from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions, decide
from foldwise.engine.verdicts import Verdicts
from foldwise.store.records import Candidate


def cost_of_overfitting(verdicts: Verdicts, candidate: Candidate) -> float:
    """In score. It is 0 where it cannot be measured: with one repeat, or a custom scorer.

    Averaging each row's predictions over the repeats removes the variance between training folds.
    Folds share most of their rows, so that is only a part of the variance between training sets.
    """
    view, design = verdicts.view, verdicts.view.design
    if view.metric.formula is None or design.times_tested < 2:
        return 0.0
    predictions = verdicts.session.scoring.predictions(candidate, view.repeats)
    try:
        steady = view.evaluator.scores(_averaged(predictions, design.folds)).mean()
    except FoldwiseError:
        return 0.0
    between_folds = (steady - verdicts.score(candidate)) / (1 - 1 / design.times_tested)
    return float(between_folds * (1 + design.train_to_test))


def _averaged(predictions: Predictions, folds: Folds) -> Predictions:
    means = {
        name: folds.mean_by_row(values)[folds.tested] for name, values in predictions.arrays.items()
    }
    labels = predictions.predict
    if "proba" in means:
        means["predict"] = decide(means["proba"], means.get("threshold"))
    elif labels.dtype.kind != "f":
        votes = folds.mean_by_row(labels[:, np.newaxis] == np.arange(labels.max() + 1))
        means["predict"] = votes[folds.tested].argmax(axis=1)
    return Predictions(**means)
