"""CatBoost. One fit serves all tree counts, where its defaults do not depend on the count."""

import inspect
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.adapters.base import as_call, classes, library_of
from foldwise.fitting.adapters.booster import BoosterAdapter, booster_responses
from foldwise.fitting.adapters.shortcut import Fold, InexactError, Ladder, Model
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.responses import Responses
from foldwise.fitting.sample import Coding, targets

_COLUMN_KINDS = ("cat_features", "text_features", "embedding_features")
_LOGGING = ("verbose", "silent", "logging_level", "verbose_eval")
_SIZES = ("iterations", "n_estimators", "num_boost_round", "num_trees")
_SYNONYMS = (
    _SIZES,
    ("learning_rate", "eta"),
    ("depth", "max_depth"),
    ("l2_leaf_reg", "reg_lambda"),
    ("random_seed", "random_state"),
    ("rsm", "colsample_bylevel"),
    ("border_count", "max_bin"),
    ("loss_function", "objective"),
    ("min_data_in_leaf", "min_child_samples"),
    ("max_leaves", "num_leaves"),
)
_FIXES_THE_RATE = ("learning_rate", "eta", "l2_leaf_reg", "reg_lambda")
_KNOWN = frozenset(
    """depth max_depth loss_function objective eval_metric random_seed random_state thread_count
    logging_level allow_writing_files boosting_type bootstrap_type bagging_temperature subsample
    rsm colsample_bylevel random_strength border_count max_bin feature_border_type nan_mode
    one_hot_max_size cat_features class_weights auto_class_weights scale_pos_weight grow_policy
    min_data_in_leaf min_child_samples max_leaves num_leaves leaf_estimation_iterations
    leaf_estimation_method max_ctr_complexity has_time""".split()  # noqa: SIM905
).union(_SIZES, _FIXES_THE_RATE)
_LOSSES = (None, "RMSE", "MAE", "MAPE", "Quantile", "Huber", "Logloss", "MultiClass")
_BINNING = ("border_count", "max_bin", "feature_border_type", "nan_mode")
_FEWEST_CELLS, _SAMPLED_FROM = 50_000, 200_000
"""Below the first, binning takes no time. From so many rows, the bins depend on the seed."""
_DEFAULT_SIZE = 1000
_OTHER_DEFAULTS_BELOW = 200


class CatBoostSizes(Ladder):
    shares_fold = True

    def applies(self, model: Model) -> bool:
        if type(model) not in classes("catboost", "CatBoostRegressor", "CatBoostClassifier"):
            return False
        given = model.get_params()
        losses = [given.get(name) for name in ("loss_function", "objective")]
        is_known = all((loss and str(loss).partition(":")[0]) in _LOSSES for loss in losses)
        return is_known and given.keys() <= _KNOWN

    def settings(self, model: Model) -> dict[str, Any]:
        return model.get_params()

    def size_name(self, model: Model) -> str:
        return next((name for name in _SIZES if name in model.get_params()), "iterations")

    def size(self, model: Model) -> Any:
        return model.get_params().get(self.size_name(model), _DEFAULT_SIZE)

    def series(self, model: Model) -> Hashable | None:
        if (shared := super().series(model)) is None:
            return None
        if all(model.get_params().get(name) is None for name in _FIXES_THE_RATE):
            return shared, "automatic rate", self.size(model)  # That rate depends on the size.
        return shared, self.size(model) < _OTHER_DEFAULTS_BELOW

    def conversion(self, model: Model) -> Conversion | None:
        return None if "cat_features" in model.get_params() else Conversion(np.float32)

    def fit(self, model: Model, fold: Fold) -> tuple[Model, Coding | None]:
        from catboost import Pool

        X, rows, given = fold.train.X, fold.train.rows, model.get_params()
        is_plain = type(X) is np.ndarray and X.dtype.kind == "f" and "cat_features" not in given
        if not (fold.is_shared and is_plain and X.size >= _FEWEST_CELLS and len(X) < _SAMPLED_FROM):
            return fold.fit(model)
        y, coding = targets(rows)
        binning = {name: given[name] for name in _BINNING if name in given}

        def binned() -> Any:
            pool = Pool(X, y, weight=rows.weights, thread_count=1)
            pool.quantize(**binning)
            return pool

        return fold.copy_of(model).fit(fold.once(repr(binning), binned)), coding

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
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
            yield booster_responses(fitted, link(raw) if hasattr(fitted, "predict_proba") else raw)


class CatBoostAdapter(BoosterAdapter):
    library = "catboost"
    shortcuts = (CatBoostSizes(),)

    column_lists = (*_COLUMN_KINDS, "ignored_features")
    column_values = ("monotone_constraints", "feature_weights", "first_feature_use_penalties")
    validation_keywords = ("eval_set",)
    offset_keywords = ("baseline",)
    fitted_model_keywords = ("init_model",)
    callback_keywords = ("callbacks",)
    stopping_parameters = (
        "early_stopping_rounds",
        "od_type",
        "od_wait",
        "od_pval",
        "use_best_model",
    )

    def settings(self, model: Model) -> dict[str, Any]:
        return model.get_params()

    def parameters(self, model: Model) -> dict[str, Any]:
        """`get_params` leaves out the parameters that are not set."""
        return dict.fromkeys(_constructor_names(model.__class__)) | model.get_params()

    def set_parameter(self, model: Model, name: str, value: Any) -> None:
        """CatBoost raises if it is given two names for one parameter, so use the user's."""
        synonyms = next((names for names in _SYNONYMS if name in names), ())
        name = next((each for each in synonyms if each in model.get_params()), name)
        model.set_params(**{name: value})

    def rebuild(self, model: Model) -> Model | None:
        return type(model)(**model.get_params()) if model.is_fitted() else model

    def describe(self, model: Model) -> str:
        return as_call(model, model.get_params())  # Older versions have no repr of their own.

    def prepare(self, model: Model, seed: int, one_thread: bool) -> None:
        if library_of(model) == self.library:
            self.unset(model, (*_LOGGING, *(["thread_count"] if one_thread else [])))
        if not any(name in model.get_params() for name in _LOGGING):
            model.set_params(logging_level="Silent")
        # A meta-estimator clones it, which works with tuples and not with lists.
        lists = {k: v for k, v in model.get_params().items() if isinstance(v, list | np.ndarray)}
        model.set_params(**{name: tuple(lists[name]) for name in _COLUMN_KINDS if name in lists})
        model.set_params(allow_writing_files=False, **({"thread_count": 1} if one_thread else {}))

    def cap_threads(self, model: Model, most: int) -> None:
        self.cap_parameter(model, "thread_count", most)

    def validation_params(
        self, model: Model, X: Table, y: Array, weights: Array | None, fit_params: Mapping[str, Any]
    ) -> dict[str, Any]:
        if weights is None:
            return {"eval_set": (X, y)}
        from catboost import Pool

        kinds = {name: {**model.get_params(), **fit_params}.get(name) for name in _COLUMN_KINDS}
        return {"eval_set": Pool(X, y, weight=weights, thread_count=1, **kinds)}

    def one_thread_options(self, model: Model) -> dict[str, Any]:
        """CatBoost predicts on every core, however many it was fitted on."""
        return {"thread_count": 1} if library_of(model) == self.library else {}

    def predicts_flat_labels(self, n_classes: int) -> bool:
        return n_classes == 2

    def checks_column_names(self, model: Model) -> bool:
        return library_of(model) == self.library


@cache
def _constructor_names(kind: type) -> list[str]:
    return list(inspect.signature(kind).parameters)
