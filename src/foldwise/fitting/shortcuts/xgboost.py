"""XGBoost: one fit for all tree counts, on rows that are binned once a fold."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data.table import Table
from foldwise.fitting.forms import Form
from foldwise.fitting.models import Model, attributes
from foldwise.fitting.shortcuts.protocol import (
    Answers,
    Fold,
    InexactError,
    Ladder,
    Trained,
    boosted_answers,
    is_exactly,
)
from foldwise.fitting.training import Coding, targets, train

_BLIND_TO_COLUMNS = frozenset(
    """n_estimators objective booster tree_method device n_jobs random_state seed missing max_bin
    learning_rate eta max_depth max_leaves grow_policy gamma min_split_loss min_child_weight
    max_delta_step subsample reg_alpha alpha reg_lambda lambda scale_pos_weight base_score
    num_parallel_tree importance_type eval_metric validate_parameters enable_categorical
    max_cat_to_onehot max_cat_threshold num_class huber_slope tweedie_variance_power
    quantile_alpha""".split()  # noqa: SIM905
)
_SAMPLE_COLUMNS = ("colsample_bytree", "colsample_bylevel", "colsample_bynode")
_NAME_COLUMNS = ("monotone_constraints", "interaction_constraints")
_KNOWN = _BLIND_TO_COLUMNS.union(_SAMPLE_COLUMNS, _NAME_COLUMNS)
_CLASS_OBJECTIVES = ("binary:logistic", "multi:softprob")


class XGBoostSizes(Ladder):
    shares_fold = True

    def applies(self, model: Model) -> bool:
        if not is_exactly(model, "xgboost", "XGBRegressor", "XGBClassifier"):
            return False
        given = _given(model)
        objective = given.get("objective")
        is_classifier = is_exactly(model, "xgboost", "XGBClassifier")
        return (
            given.keys() <= _KNOWN
            and given.get("booster", "gbtree") == "gbtree"
            and given.get("device", "cpu") == "cpu"
            and (objective in _CLASS_OBJECTIVES if is_classifier else isinstance(objective, str))
        )

    def size(self, model: Model) -> Any:
        return model.get_num_boosting_rounds()

    def form(self, model: Model) -> Form | None:
        given = _given(model)
        if any(name in given for name in _NAME_COLUMNS) or model.missing == model.missing:
            return None  # Only NaN differs from itself; another marker may not survive rounding.
        samples_columns = any(given.get(name, 1) != 1 for name in _SAMPLE_COLUMNS)
        return Form(np.float32, drops_columns_below=0 if samples_columns else np.inf)

    def fit(self, model: Model, fold: Fold) -> tuple[Model, Coding | None]:
        import xgboost

        if model.tree_method not in (None, "hist"):
            return train(model, fold.train)
        y, coding = targets(fold.train.rows)
        y = coding.codes(fold.train.rows) if coding else y
        params = fold.train.copy_of(model).get_xgb_params()
        if coding and len(coding.labels) > 2:
            params |= {"objective": "multi:softprob", "num_class": len(coding.labels)}
        elif coding and (len(coding.labels) < 2 or model.objective != "binary:logistic"):
            raise InexactError
        options = {name: getattr(model, name) for name in ("missing", "enable_categorical")}
        # A DMatrix keeps the bins of its first fit. They are those of the wrapper's
        # QuantileDMatrix, which takes twice as long to build.
        data = fold.once(
            repr((options, model.max_bin)),
            lambda: xgboost.DMatrix(
                fold.train.X, y, weight=fold.train.rows.weights, nthread=1, **options
            ),
        )
        return Trained(xgboost.train(params, data, self.size(model)), model), coding

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Answers]:
        """Starting each stage from the last margin adds the trees in their usual order."""
        booster, model = fitted if isinstance(fitted, Trained) else (fitted.get_booster(), fitted)
        X = X.tocsr() if sparse.issparse(X) else X
        predict = partial(booster.inplace_predict, X, missing=model.missing)
        margin, start = None, 0
        for size in sizes:
            step = {"iteration_range": (start, size), "base_margin": margin}
            values = predict(**step)
            if size < sizes[-1]:
                has_link = model.objective != "reg:squarederror"
                margin, start = predict(predict_type="margin", **step) if has_link else values, size
            yield boosted_answers(model, values)


def _given(model: Model) -> dict[str, Any]:
    return {name: value for name, value in attributes(model).items() if value is not None}
