"""CatBoost: one fit for all tree counts, where its defaults do not depend on the count."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from foldwise.data.table import Table
from foldwise.fitting.forms import Form
from foldwise.fitting.models import Model
from foldwise.fitting.parameters import CATBOOST_SIZES
from foldwise.fitting.shortcuts.protocol import (
    Answers,
    InexactError,
    Ladder,
    boosted_answers,
    is_exactly,
)

_FIXES_THE_RATE = ("learning_rate", "eta", "l2_leaf_reg", "reg_lambda")
_KNOWN = frozenset(
    """depth max_depth loss_function objective eval_metric random_seed random_state thread_count
    logging_level allow_writing_files boosting_type bootstrap_type bagging_temperature subsample
    rsm colsample_bylevel random_strength border_count max_bin feature_border_type nan_mode
    one_hot_max_size cat_features class_weights auto_class_weights scale_pos_weight grow_policy
    min_data_in_leaf min_child_samples max_leaves num_leaves leaf_estimation_iterations
    leaf_estimation_method max_ctr_complexity has_time""".split()  # noqa: SIM905
).union(CATBOOST_SIZES, _FIXES_THE_RATE)
_LOSSES = (None, "RMSE", "MAE", "MAPE", "Quantile", "Huber", "Logloss", "MultiClass")
_DEFAULT_SIZE = 1000
_OTHER_DEFAULTS_BELOW = 200


class CatBoostSizes(Ladder):
    def applies(self, model: Model) -> bool:
        if not is_exactly(model, "catboost", "CatBoostRegressor", "CatBoostClassifier"):
            return False
        given = model.get_params()
        losses = [given.get(name) for name in ("loss_function", "objective")]
        is_known = all((loss and str(loss).partition(":")[0]) in _LOSSES for loss in losses)
        return is_known and given.keys() <= _KNOWN

    def size_name(self, model: Model) -> str:
        return next((name for name in CATBOOST_SIZES if name in model.get_params()), "iterations")

    def size(self, model: Model) -> Any:
        return model.get_params().get(self.size_name(model), _DEFAULT_SIZE)

    def series(self, model: Model) -> Hashable | None:
        if (shared := super().series(model)) is None:
            return None
        if all(model.get_params().get(name) is None for name in _FIXES_THE_RATE):
            return shared, "its automatic rate follows the size", self.size(model)
        return shared, self.size(model) < _OTHER_DEFAULTS_BELOW

    def form(self, model: Model) -> Form | None:
        return None if "cat_features" in model.get_params() else Form(np.float32)

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Answers]:
        from catboost import Pool

        if fitted.tree_count_ != sizes[-1]:
            raise InexactError
        pool = Pool(X, cat_features=fitted.get_cat_feature_indices(), thread_count=1)
        raw, start = np.zeros(()), 0
        for size in sizes:
            # Only the range that starts at the first tree includes the bias.
            raw = raw + fitted.predict(pool, "RawFormulaVal", start, size, thread_count=1)
            start = size
            link = expit if raw.ndim == 1 else partial(softmax, axis=1)
            yield boosted_answers(fitted, link(raw) if hasattr(fitted, "predict_proba") else raw)
