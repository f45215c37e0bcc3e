"""LightGBM. One fit serves all tree counts, on rows that are binned once per fold."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from foldwise.data.rows import Array
from foldwise.data.table import Table
from foldwise.fitting.adapters.base import classes, library_of
from foldwise.fitting.adapters.booster import (
    THREAD_ALIASES,
    BoosterAdapter,
    NativeFit,
    booster_responses,
    is_quicker_by_leaves,
    running_totals,
)
from foldwise.fitting.adapters.shortcut import Fold, InexactError, Ladder, Model
from foldwise.fitting.conversion import Conversion
from foldwise.fitting.responses import Responses
from foldwise.fitting.sample import Coding, targets

_WRAPPER_ONLY = ("n_estimators", "importance_type", "class_weight")
_AFTER_BINNING = frozenset(
    """learning_rate num_leaves max_depth min_split_gain min_gain_to_split min_child_weight
    reg_alpha lambda_l1 reg_lambda lambda_l2 subsample bagging_fraction subsample_freq bagging_freq
    colsample_bytree feature_fraction scale_pos_weight""".split()  # noqa: SIM905
)
_KNOWN = _AFTER_BINNING.union(
    _WRAPPER_ONLY,
    """objective boosting_type n_jobs verbose metric random_state seed bagging_seed extra_trees
    feature_fraction_seed feature_fraction_bynode min_child_samples min_data_in_leaf is_unbalance
    subsample_for_bin max_bin min_data_in_bin max_delta_step path_smooth alpha cat_smooth cat_l2
    tweedie_variance_power boost_from_average deterministic force_row_wise force_col_wise
    min_data_per_group max_cat_to_onehot monotone_constraints""".split(),  # noqa: SIM905
)
_LEAF_VALUES = re.compile(r"\nleaf_value=(.*)")
_ALLOWS_CONFLICTS_FROM = 10_000
# Each with the value that switches it off.
_COLUMN_SAMPLING = {
    "colsample_bytree": 1,
    "feature_fraction": 1,
    "feature_fraction_bynode": 1,
    "extra_trees": False,
}
_SAMPLING = _COLUMN_SAMPLING | {"subsample_freq": 0, "bagging_freq": 0, "boosting_type": "gbdt"}
_BY_COLUMN: dict[str, Any] = {**_COLUMN_SAMPLING, "monotone_constraints": None}
_LINKS: dict[str, Callable[[Array], Array]] = {
    **dict.fromkeys(("regression", "regression_l1", "l1", "l2", "mae", "mse"), np.copy),
    **dict.fromkeys(("huber", "fair", "quantile", "mape"), np.copy),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), np.exp),
    "binary": expit,
    "multiclass": partial(softmax, axis=1),
}


class LightGBMSizes(Ladder):
    shares_fold = True

    def applies(self, model: Model) -> bool:
        return (
            type(model) in classes("lightgbm", "LGBMRegressor", "LGBMClassifier")
            and self.settings(model).keys() <= _KNOWN
            and model.boosting_type in ("gbdt", "goss")
            and model.objective in (None, *_LINKS)
        )

    def conversion(self, model: Model) -> Conversion | None:
        settings = self.settings(model)
        counts_columns = any(
            not np.array_equal(settings.get(n, off), off) for n, off in _BY_COLUMN.items()
        )
        if counts_columns or not isinstance(model.subsample_for_bin, int):
            return Conversion(np.float64)
        # LightGBM bundles columns that are rarely nonzero together, and other columns give other
        # bundles. That loses nothing only if it sees every row and allows no conflict.
        return Conversion(np.float64, min(model.subsample_for_bin, _ALLOWS_CONFLICTS_FROM))

    def fit(self, model: Model, fold: Fold) -> tuple[Model, Coding | None]:
        import lightgbm

        rows, X = fold.train.rows, fold.train.X
        n_classes = 0 if rows.classes is None else len(np.unique(rows.target))
        is_usual = model.class_weight is None and isinstance(model.random_state, int | None)
        if not (is_usual and n_classes != 1 and type(X) is np.ndarray and X.dtype.kind == "f"):
            return fold.fit(model)
        y, coding = targets(rows)
        settings = self.settings(fold.copy_of(model))
        params = {name: value for name, value in settings.items() if name not in _WRAPPER_ONLY}
        params["objective"] = model.objective or {0: "l2", 2: "binary"}.get(n_classes, "multiclass")
        if n_classes > 2:
            params["num_class"] = n_classes
        binning = {name: value for name, value in params.items() if name not in _AFTER_BINNING}
        label = coding.codes(rows) if coding else y
        data = fold.once(
            repr(binning), lambda: lightgbm.Dataset(X, label, weight=rows.weights, params=params)
        )
        # As `lightgbm.train`, whose work around each round shows on small tables.
        booster = lightgbm.Booster(params, data)
        kept: list[int] = []
        for _ in range(model.n_estimators):
            has_no_split = booster.update()
            kept.append(booster.current_iteration() if has_no_split or not kept else kept[-1] + 1)
        return NativeFit(booster, model, kept), coding

    def stages(self, fitted: Model, sizes: Sequence[int], X: Table) -> Iterator[Responses]:
        fit = fitted if isinstance(fitted, NativeFit) else NativeFit(fitted.booster_, fitted)
        link, model = _LINKS[fit.booster.params["objective"]], fit.model
        for raw in _raw_scores(fit.booster, X, self._rounds_kept(fit, sizes)):
            responses = booster_responses(model, link(raw))
            yield responses | ({"decision": raw} if hasattr(model, "decision_function") else {})

    def _rounds_kept(self, fit: NativeFit, sizes: Sequence[int]) -> list[int]:
        """LightGBM drops a round that has no split. With sampling, a later one may have one."""
        if fit.rounds_kept:
            return [fit.rounds_kept[size - 1] for size in sizes]
        built, settings = fit.booster.current_iteration(), self.settings(fit.model)
        is_sampled = any(settings.get(name, off) != off for name, off in _SAMPLING.items())
        if is_sampled and built < fit.model.n_estimators and len(sizes) > 1:
            raise InexactError  # The wrapper does not say which rounds were dropped.
        return [min(size, built) for size in sizes]


class LightGBMAdapter(BoosterAdapter):
    library = "lightgbm"
    shortcuts = (LightGBMSizes(),)

    column_lists = ("categorical_feature", "cat_feature", "categorical_column", "cat_column")
    column_groups = ("interaction_constraints",)
    column_values = (
        *("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc"),
        *("feature_name", "feature_contri", "max_bin_by_feature"),
    )
    validation_keywords = ("eval_set", "eval_X")
    offset_keywords = ("init_score", "eval_init_score")
    fitted_model_keywords = ("init_model",)
    callback_keywords = ("callbacks", "eval_metric")
    stopping_parameters = (
        *("early_stopping_rounds", "early_stopping_round"),
        *("early_stopping", "n_iter_no_change"),
    )

    def accepts(self, model: Model, name: str, value: Any) -> bool:
        return super().accepts(model, name, value) or _is_native_parameter(name)

    def prepare(self, model: Model, seed: int, one_thread: bool) -> None:
        aliases = ("verbosity", *(THREAD_ALIASES if one_thread else ()))
        if library_of(model) == self.library:
            self.unset(model, (*aliases, "verbose"))
        else:  # A subclass's constructor may do anything, so it is not run again.
            given = [name for name in aliases if name in self.settings(model)]
            model.set_params(**{name: -1 if name == "verbosity" else 1 for name in given})
        model.set_params(verbose=-1, **({"n_jobs": 1} if one_thread else {}))

    def cap_threads(self, model: Model, most: int) -> None:
        self.cap_parameter(model, "n_jobs", most)

    def is_stopping_callback(self, callback: Any) -> bool:
        import lightgbm

        return isinstance(callback, type(lightgbm.early_stopping(1)))

    def validation_params(
        self, model: Model, X: Table, y: Array, weights: Array | None, fit_params: Mapping[str, Any]
    ) -> dict[str, Any]:
        listed = None if weights is None else [weights]
        if "eval_X" in inspect.signature(model.fit).parameters:  # eval_set warns from 4.7 on.
            return {"eval_X": X, "eval_y": y, "eval_sample_weight": listed}
        return {"eval_set": [(X, y)], "eval_sample_weight": listed}


def _is_native_parameter(name: str) -> bool:
    """LightGBM's list of parameters is private. If it is ever removed, any name is accepted."""
    import lightgbm

    try:
        aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases()
    except AttributeError:
        return True
    return any(name in names for names in aliases.values())


def _raw_scores(booster: Model, X: Table, counts: Sequence[int]) -> Iterator[Array]:
    """After each of these increasing numbers of rounds."""
    predict = partial(booster.predict, X, raw_score=True, num_threads=1)
    first, n_rounds = counts[0], counts[-1] - counts[0]
    raw = predict(0, first)
    if is_quicker_by_leaves(len(counts), n_rounds, X.shape[0] * booster.num_model_per_iteration()):
        leaves = booster.predict(X, first, n_rounds, pred_leaf=True, num_threads=1)
        values = _LEAF_VALUES.findall(booster.model_to_string(n_rounds, first))
        yield from running_totals(raw, leaves, values, " ", counts)
        return
    yield raw
    for done, count in pairwise(counts):
        raw = raw + predict(done, count - done) if count > done else raw
        yield raw
