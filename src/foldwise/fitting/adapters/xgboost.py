"""XGBoost. One fit serves all tree counts, on rows that are binned once per fold."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.adapters.base import as_call, classes, library_of
from foldwise.fitting.adapters.booster import (
    THREAD_ALIASES,
    BoosterAdapter,
    NativeFit,
    booster_responses,
    is_quicker_by_leaves,
    running_totals,
)
from foldwise.fitting.adapters.shortcut import Fold, InexactError, Ladder, Model, public_attributes
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.responses import Responses
from foldwise.fitting.sample import Coding, targets

_UNRELATED_TO_COLUMNS = frozenset(
    """n_estimators objective booster tree_method device n_jobs random_state seed missing max_bin
    learning_rate eta max_depth max_leaves grow_policy gamma min_split_loss min_child_weight
    max_delta_step subsample reg_alpha alpha reg_lambda lambda scale_pos_weight base_score
    num_parallel_tree importance_type eval_metric validate_parameters enable_categorical
    max_cat_to_onehot max_cat_threshold num_class huber_slope tweedie_variance_power
    quantile_alpha""".split()  # noqa: SIM905
)
_SAMPLE_COLUMNS = ("colsample_bytree", "colsample_bylevel", "colsample_bynode")
_NAME_COLUMNS = ("monotone_constraints", "interaction_constraints")
_KNOWN = _UNRELATED_TO_COLUMNS.union(_SAMPLE_COLUMNS, _NAME_COLUMNS)
_CONDITIONS = re.compile(r'"split_conditions":\[(.*?)\]')
_LINKS: dict[str, Callable[[Array], Array]] = {
    "reg:squarederror": np.asarray,
    # A classifier keeps this objective until it is fitted, whatever the number of classes.
    "binary:logistic": lambda raw: expit(raw) if raw.ndim == 1 else softmax(raw, axis=1),
}
_CLASS_OBJECTIVES = ("binary:logistic", "multi:softprob")


class XGBoostSizes(Ladder):
    shares_fold = True

    def applies(self, model: Model) -> bool:
        if type(model) not in classes("xgboost", "XGBRegressor", "XGBClassifier"):
            return False
        given = _given(model)
        objective = given.get("objective")
        is_classifier = _is_classifier(model)
        return (
            given.keys() <= _KNOWN
            and given.get("booster", "gbtree") == "gbtree"
            and given.get("device", "cpu") == "cpu"
            and (objective in _CLASS_OBJECTIVES if is_classifier else isinstance(objective, str))
        )

    def settings(self, model: Model) -> dict[str, Any]:
        return _settings(model)

    def size(self, model: Model) -> Any:
        return model.get_num_boosting_rounds()

    def conversion(self, model: Model) -> Conversion | None:
        given = _given(model)
        if any(name in given for name in _NAME_COLUMNS) or model.missing == model.missing:
            return None  # A missing-value marker other than NaN may not survive rounding.
        samples_columns = any(given.get(name, 1) != 1 for name in _SAMPLE_COLUMNS)
        return Conversion(np.float32, drops_columns_below=0 if samples_columns else np.inf)

    def fit(self, model: Model, fold: Fold) -> tuple[Model, Coding | None]:
        import xgboost

        if model.tree_method not in (None, "hist"):
            return fold.fit(model)
        y, coding = targets(fold.train.rows)
        y = coding.codes(fold.train.rows) if coding else y
        params = fold.copy_of(model).get_xgb_params()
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
        # As `xgboost.train`, whose callbacks and final copy add a third on small tables.
        booster = xgboost.Booster(params, [data])
        for iteration in range(self.size(model)):
            booster.update(data, iteration)
        return NativeFit(booster, model), coding

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
        """Starting each stage from the last margin adds the trees in their usual order."""
        fit = fitted if isinstance(fitted, NativeFit) else NativeFit(fitted.get_booster(), fitted)
        booster, model = fit.booster, fit.model
        X = X.tocsr() if sparse.issparse(X) else X
        predict = partial(booster.inplace_predict, X, missing=model.missing)
        n_rounds = sizes[-1] - sizes[0]
        is_plain = (
            type(X) is np.ndarray and model.objective in _LINKS and not model.num_parallel_tree
        )
        if is_plain and is_quicker_by_leaves(len(sizes), n_rounds, X.shape[0]):
            raw = predict(iteration_range=(0, sizes[0]), predict_type="margin")
            for each in running_totals(raw, *_leaves(fit, X, sizes), ",", sizes):
                yield booster_responses(model, _LINKS[model.objective](each))
            return
        margin, start = None, 0
        for size in sizes:
            step = {"iteration_range": (start, size), "base_margin": margin}
            values = predict(**step)
            if size < sizes[-1]:
                has_link = model.objective != "reg:squarederror"
                margin, start = predict(predict_type="margin", **step) if has_link else values, size
            yield booster_responses(model, values)


class XGBoostAdapter(BoosterAdapter):
    library = "xgboost"
    shortcuts = (XGBoostSizes(),)

    column_groups = ("interaction_constraints",)
    column_values = ("monotone_constraints", "feature_types", "feature_weights")
    validation_keywords = ("eval_set",)
    offset_keywords = ("base_margin", "base_margin_eval_set")
    fitted_model_keywords = ("xgb_model",)
    stopping_parameters = ("early_stopping_rounds",)

    def settings(self, model: Model) -> dict[str, Any]:
        return _settings(model)

    def accepts(self, model: Model, name: str, value: Any) -> bool:
        objective = model.objective if isinstance(model.objective, str) else None
        return super().accepts(model, name, value) or _is_native_parameter(name, objective)

    def describe(self, model: Model) -> str:
        """XGBoost's own repr lists every parameter that is not set."""
        usual = _settings(type(model)()) if library_of(model) == self.library else {}
        settings = _settings(model).items()
        return as_call(model, {k: v for k, v in settings if repr(v) != repr(usual.get(k))})

    def prepare(self, model: Model, seed: int, one_thread: bool) -> None:
        if one_thread:
            model.n_jobs, model.verbosity = 1, None
            extra = model.__dict__.pop("kwargs", {})
            if kept := {name: extra[name] for name in sorted(extra) if name not in THREAD_ALIASES}:
                model.kwargs = kept

    def set_seeds(self, model: Model, seeds: Mapping[str, Any]) -> None:
        """As `set_params`, which is slow enough to show in a small fit."""
        extra = vars(model).get("kwargs") or {}
        for name, seed in seeds.items():
            (extra if name in extra else model.__dict__)[name] = seed

    def accept_labels(self, model: Model, labels: Array) -> None:
        """XGBoost takes only the classes 0, 1, 2 and so on.

        Recoding `y` for the whole candidate would point a `pos_label`, a `class_weight` or a
        sampler's strategy at the wrong class, so only this part of it is changed.
        """
        are_codes = labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(labels)))
        if not are_codes and _is_classifier(model) and not hasattr(model, "takes_any_labels"):
            model.__class__ = _with_any_labels(model.__class__)

    def is_stopping_callback(self, callback: Any) -> bool:
        return isinstance(callback, classes("xgboost.callback", "EarlyStopping"))

    def validation_params(
        self, model: Model, X: Table, y: Array, weights: Array | None, fit_params: Mapping[str, Any]
    ) -> dict[str, Any]:
        listed = None if weights is None else [weights]
        return {"eval_set": [(X, y)], "sample_weight_eval_set": listed, "verbose": False}

    def error_text(self, error: BaseException) -> str:
        return str(error).partition("\n")[0]  # A native stack trace follows.

    def proba_is_margin(self, model: Model) -> bool:
        return model.objective == "binary:logitraw"

    def checks_column_names(self, model: Model) -> bool:
        return library_of(model) == self.library


def _leaves(fit: NativeFit, X: Array, sizes: Sequence[int]) -> tuple[Array, list[str]]:
    """Of the trees after the first size. A leaf's value is saved in place of its condition."""
    import xgboost

    later = fit.booster[sizes[0] : sizes[-1]]
    leaves = later.predict(xgboost.DMatrix(X, missing=fit.model.missing, nthread=1), pred_leaf=True)
    return leaves, _CONDITIONS.findall(later.save_raw("json").decode())


def _settings(model: Model) -> dict[str, Any]:
    own = public_attributes(model)
    extra = own.pop("kwargs", None) or {}
    return own | extra


def _given(model: Model) -> dict[str, Any]:
    return {name: value for name, value in _settings(model).items() if value is not None}


def _is_classifier(model: Model) -> bool:
    return isinstance(model, classes("xgboost", "XGBClassifier"))


@cache
def _is_native_parameter(name: str, objective: str | None) -> bool:
    """XGBoost publishes no list of its parameters, but gives a warning for one that is unused."""
    kinds = [{"booster": kind, "objective": objective} for kind in ("gbtree", "dart", "gblinear")]
    return any(_count_warnings(each | {name: 1}) <= _count_warnings(each) for each in kinds)


def _count_warnings(params: Mapping[str, Any]) -> int:
    import xgboost

    data = xgboost.DMatrix(np.eye(2), label=[0, 1], nthread=1)
    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        xgboost.config_context(verbosity=1),
        suppress(xgboost.core.XGBoostError),
    ):
        xgboost.train({"nthread": 1, "verbosity": 1, **params}, data, 1)
    return len(caught or ())


@cache
def _with_any_labels(base: Any) -> type:
    """A subclass rather than a wrapper, so that a search around it still finds its parameters."""

    class AnyLabels(base):
        takes_any_labels = True

        def fit(self, X: Any, y: Any, *, sample_weight: Any = None, **params: Any) -> Any:
            labels, codes = np.unique(np.asarray(y), return_inverse=True)
            if params.get("eval_set"):
                code = {label: at for at, label in enumerate(labels.tolist())}
                pairs = params["eval_set"]
                params["eval_set"] = [(A, np.array([code[each] for each in b])) for A, b in pairs]
            if sample_weight is not None:
                params["sample_weight"] = sample_weight
            plain = self._plain()
            plain.fit(X, codes, **params)
            self.__dict__.update(vars(plain), labels_=labels)
            return self

        def predict(self, X: Any, **params: Any) -> Array:
            predicted = self._plain().predict(X, **params)
            return predicted if params.get("output_margin") else self.labels_[predicted]

        @property
        def classes_(self) -> Array:
            return self.labels_

        def _plain(self) -> Any:
            plain = object.__new__(base)
            plain.__dict__.update(vars(self))
            return plain

        def __reduce__(self) -> tuple[Any, ...]:
            return _new_with_any_labels, (base,), vars(self)

    AnyLabels.__name__ = base.__name__
    return AnyLabels


def _new_with_any_labels(base: type) -> Any:
    return object.__new__(_with_any_labels(base))
