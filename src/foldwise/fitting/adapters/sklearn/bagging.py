"""Bagged decision trees. One fit serves all sizes."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.utils import check_array

from foldwise.data.predictions import METHODS
from foldwise.data.table import Table
from foldwise.fitting.adapters.shortcut import InexactError, Ladder, Model
from foldwise.fitting.adapters.sklearn.ensembles import ensembles
from foldwise.fitting.adapters.sklearn.single import decision_trees
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.responses import Responses


class BaggingSizes(Ladder):
    def applies(self, model: Model) -> bool:
        if type(model) not in ensembles("Bagging"):
            return False
        return model.estimator is None or type(model.estimator) in decision_trees()

    def conversion(self, model: Model) -> Conversion | None:
        return Conversion(np.float32)

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
        values = check_array(X, dtype=np.float32, accept_sparse="csr", ensure_all_finite=False)
        field = "proba" if hasattr(fitted, "classes_") else "predict"
        members = zip(fitted.estimators_, fitted.estimators_features_, strict=True)
        total, wanted = np.zeros(()), set(sizes)
        for size, (tree, columns) in enumerate(members, start=1):
            if field == "proba" and len(tree.classes_) != len(fitted.classes_):
                raise InexactError  # Its columns of probabilities would not line up.
            total = total + getattr(tree, METHODS[field])(values[:, columns])
            if size in wanted:
                yield {field: total / size}
