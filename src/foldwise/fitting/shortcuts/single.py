"""Savings within a single fit: an array in place of a frame, and one response in place of two."""

from collections.abc import Hashable, Sequence

import numpy as np

from foldwise.data.predictions import Predictions
from foldwise.fitting.forms import LINEAR, Form
from foldwise.fitting.models import Model, attributes, name_of
from foldwise.fitting.responses import checked
from foldwise.fitting.shortcuts.protocol import Fold, Shortcut, is_exactly
from foldwise.fitting.training import train

_FORMS = {
    **dict.fromkeys(("SVC", "SVR", "NuSVC", "NuSVR"), Form(np.float64)),
    **dict.fromkeys(("DecisionTreeRegressor", "DecisionTreeClassifier"), Form(np.float32)),
    **dict.fromkeys(("LinearRegression", "Lasso", "ElasticNet", "LogisticRegression"), LINEAR),
    "KNeighborsClassifier": None,
}
_PREDICT_THE_LIKELIEST = ("DecisionTreeClassifier", "KNeighborsClassifier")


class Single(Shortcut):
    def series(self, model: Model) -> Hashable | None:
        if not is_exactly(model, "sklearn", *_FORMS):
            return None
        # A kernel or a distance of the user's own sees the table as it came.
        return None if any(map(callable, attributes(model).values())) else id(model)

    def form(self, model: Model) -> Form | None:
        return _FORMS[name_of(model)]

    def predict(self, models: Sequence[Model], fold: Fold) -> list[Predictions]:
        return [_predict(model, fold) for model in models]


def _predict(model: Model, fold: Fold) -> Predictions:
    X, n_rows = fold.X_test, fold.X_test.shape[0]
    if name_of(model) in _PREDICT_THE_LIKELIEST:
        fitted, coding = train(model, fold.train)
        return checked(n_rows, coding, fitted.classes_, proba=fitted.predict_proba(X))
    is_binary_svm = name_of(model).endswith("SVC") and len(np.unique(fold.train.rows.target)) == 2
    if is_binary_svm and not hasattr(model, "predict_proba"):
        fitted, coding = train(model, fold.train)
        decision = fitted.decision_function(X)
        labels = fitted.classes_[(decision >= 0).astype(int)]
        return checked(n_rows, coding, fitted.classes_, labels, decision=decision)
    return fold.fit_plainly(model)
