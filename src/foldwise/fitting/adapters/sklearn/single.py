"""Savings within a single fit: an array in place of a frame, and one response in place of two."""

from collections.abc import Hashable, Sequence

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.fitting.adapters.base import classes
from foldwise.fitting.adapters.shortcut import Fold, Model, Shortcut
from foldwise.fitting.conversion import LINEAR, Conversion
from foldwise.fitting.responses import to_predictions

_LINEAR_MODELS = ("LinearRegression", "Lasso", "ElasticNet", "LogisticRegression")


def kernel_machines() -> tuple[type, ...]:
    return classes("sklearn.svm", "SVC", "SVR", "NuSVC", "NuSVR")


def decision_trees() -> tuple[type, ...]:
    return classes("sklearn.tree", "DecisionTreeRegressor", "DecisionTreeClassifier")


def _conversions() -> dict[type, Conversion]:
    return {
        **dict.fromkeys(kernel_machines(), Conversion(np.float64)),
        **dict.fromkeys(decision_trees(), Conversion(np.float32)),
        **dict.fromkeys(classes("sklearn.linear_model", *_LINEAR_MODELS), LINEAR),
    }


class SingleFit(Shortcut):
    def series(self, model: Model) -> Hashable | None:
        # The user's own kernel must see the table as it was given.
        if type(model) not in _conversions() or any(map(callable, self.settings(model).values())):
            return None
        return id(model)

    def conversion(self, model: Model) -> Conversion | None:
        return _conversions()[type(model)]

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        return [_predict(model, fold) for model in models]


def _predict(model: Model, fold: Fold) -> Predictions:
    X, rows = fold.X_test, fold.train.rows
    if rows.classes is None or _conversions()[type(model)] is LINEAR:
        return fold.fit_and_predict(model)
    if not isinstance(model, kernel_machines()):  # A tree picks the likeliest class.
        fitted, coding = fold.fit(model)
        with fold.predicting():
            return to_predictions({"proba": fitted.predict_proba(X)}, X.shape[0], coding)
    if hasattr(model, "predict_proba") or len(np.unique(rows.target)) != 2:
        return fold.fit_and_predict(model)
    fitted, coding = fold.fit(model)
    with fold.predicting():
        decision = fitted.decision_function(X)
    responses = {"predict": fitted.classes_[(decision >= 0).astype(int)], "decision": decision}
    return to_predictions(responses, X.shape[0], coding)
