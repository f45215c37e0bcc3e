"""Small, quick models, and the pairs of them that are compared."""

import lightgbm
import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

# A model is named "learner" or "learner+column", for one of the extra columns. The two hints
# are exchangeable, so two models that differ only in their hint tie exactly.
EXTRAS = ("noise", "hint", "other hint")

PAIRS = {
    "linear": [
        ("linear+noise", "linear"),
        ("linear+hint", "linear"),
        ("linear+hint", "linear+other hint"),
        ("shrunk", "linear"),
    ],
    "trees": [("deep tree", "tree"), ("tree", "linear")],
    "one tree": [("tree", "linear")],
    "linear ties": [("linear+hint", "linear+other hint")],
    "neighbours": [("near", "far"), ("far", "linear")],
    "forests": [("forest", "leafy forest"), ("forest", "linear"), ("forest", "booster")],
    "forest seeds": [("forest", "reseeded forest")],
    "boosters": [("booster", "short booster"), ("booster", "linear"), ("booster+hint", "booster")],
    "booster ties": [("booster+hint", "booster+other hint")],
    "booster noise": [("booster+noise", "booster")],
}
TIES = {
    ("linear+hint", "linear+other hint"),
    ("booster+hint", "booster+other hint"),
    ("forest", "reseeded forest"),
}


def extra_columns(random, y):
    """A useless feature, and two equally faint hints of the target."""
    signal = stats.zscore(stats.rankdata(y))
    noise = random.normal(size=(3, len(y)))
    return dict(zip(EXTRAS, noise + np.outer([0, 0.3, 0.3], signal), strict=True))


def predict_fold(names, X, extras, y, weights, n_classes, split, seed):
    """Each model's values, or probabilities, on the test rows of one split."""
    train, test = split
    weights = None if weights is None else weights[train]
    predictions = {}
    for name in set(names) - {"short booster"}:
        learner, _, extra = name.partition("+")
        table = np.column_stack([X, extras[extra]]) if extra else X
        if learner in _ENSEMBLES:
            model = _ensemble(learner, table[train], y[train], weights, n_classes, seed)
            predictions[name] = model.predict(table[test], num_threads=1)
            if name == "booster":
                predictions["short booster"] = model.predict(table[test], 0, 20, num_threads=1)
            continue
        model = _SIMPLE[learner][bool(n_classes)]()
        options = {} if learner in ("near", "far") else {"sample_weight": weights}
        model.fit(table[train], y[train], **options)
        predictions[name] = (model.predict_proba if n_classes else model.predict)(table[test])
    if n_classes == 2:
        return {name: p if p.ndim == 1 else p[:, 1] for name, p in predictions.items()}
    return predictions


def _trees(**options):
    kinds = (DecisionTreeRegressor, DecisionTreeClassifier)
    return [lambda kind=kind: kind(min_samples_leaf=5, random_state=0, **options) for kind in kinds]


# learner: how to make its regressor, and its classifier
_SIMPLE = {
    "linear": (lambda: Ridge(0.01), lambda: LogisticRegression(C=3, solver="newton-cholesky")),
    "shrunk": (lambda: Ridge(20), lambda: LogisticRegression(C=0.1, solver="newton-cholesky")),
    "tree": _trees(max_depth=3),
    "deep tree": _trees(max_depth=5),
    "near": (lambda: KNeighborsRegressor(7), lambda: KNeighborsClassifier(7)),
    "far": (lambda: KNeighborsRegressor(15), lambda: KNeighborsClassifier(15)),
}
_FOREST = {
    "boosting": "rf",
    "bagging_freq": 1,
    "bagging_fraction": 0.63,
    "feature_fraction_bynode": 0.5,
    "num_leaves": 48,
    "min_data_in_leaf": 3,
    "num_iterations": 16,
}
_ENSEMBLES = {
    "forest": _FOREST,
    "reseeded forest": _FOREST,
    "leafy forest": _FOREST | {"min_data_in_leaf": 8},
    "booster": {"num_leaves": 6, "min_data_in_leaf": 5, "eta": 0.15, "num_iterations": 30},
}


def _ensemble(learner, X, y, weights, n_classes, seed):
    objective = {0: "l2", 2: "binary"}.get(n_classes, "multiclass")
    options = _ENSEMBLES[learner] | {
        "objective": objective,
        "num_class": n_classes if n_classes > 2 else 1,
        "seed": 2 * seed + (learner == "reseeded forest"),
        "max_bin": 31,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    model = lightgbm.Booster(options, lightgbm.Dataset(X, y, weight=weights, params=options))
    for _ in range(options["num_iterations"]):
        model.update()
    return model
