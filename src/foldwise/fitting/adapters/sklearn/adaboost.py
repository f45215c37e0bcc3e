"""AdaBoost of decision trees. One fit serves all sizes."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.utils import check_array

from foldwise.data.table import Table
from foldwise.fitting.adapters.shortcut import Model
from foldwise.fitting.adapters.sklearn.ensembles import StagedSizes, ensembles
from foldwise.fitting.adapters.sklearn.single import decision_trees
from foldwise.fitting.responses import Responses


class AdaBoostSizes(StagedSizes):
    def applies(self, model: Model) -> bool:
        if type(model) not in ensembles("AdaBoost"):
            return False
        return model.estimator is None or type(model.estimator) in decision_trees()

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
        """The regressor's own stages each ask all earlier trees again."""
        if hasattr(fitted, "predict_proba") or len(sizes) == 1:
            yield from super().stages(fitted, sizes, X)
            return
        values = check_array(X, dtype=np.float32, accept_sparse="csr")
        members = np.column_stack([tree.predict(values) for tree in fitted.estimators_])
        order, rows = members.argsort(axis=1), np.arange(len(members))
        for size in sizes:
            # The weighted median of the first trees (Drucker 1997).
            below = np.where(order < size, fitted.estimator_weights_[order], 0).cumsum(axis=1)
            median = (below >= below[:, -1:] / 2).argmax(axis=1)
            yield {"predict": members[rows, order[rows, median]]}
