"""`has_user_code` is true for whatever can read the outside world, and false for plain models."""

import functools
import operator
import os
import re
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, special, stats
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_svmlight_file
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_regression
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import KFold, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils import all_estimators

import foldwise as fw
from foldwise.keys import has_user_code

X = np.arange(40.0).reshape(20, 2)


class Subclass(Ridge):
    pass


def test_no_default_scikit_learn_estimator_has_user_code():
    models = []
    for _, kind in all_estimators():
        try:
            models.append(kind())
        except TypeError:
            continue  # It needs an argument.
    assert len(models) > 150
    assert [model for model in models if has_user_code(model)] == []


PLAIN = {
    "ufuncs": FunctionTransformer(np.log1p, special.expit),
    "numpy function": FunctionTransformer(np.clip, kw_args={"a_min": 0, "a_max": 1}),
    "score functions": [SelectKBest(f_classif), SelectKBest(mutual_info_regression)],
    "columns": make_column_transformer(
        (OneHotEncoder(dtype=int), make_column_selector(dtype_include=[object, "category"])),
        ("passthrough", slice(2)),
    ).set_output(transform="pandas"),
    "search": RandomizedSearchCV(
        Ridge(), {"alpha": stats.loguniform(1, 9)}, scoring=make_scorer(f1_score), cv=KFold(3)
    ),
    "kernel": GaussianProcessRegressor(kernels.RBF() + 1, random_state=np.random.RandomState(0)),
    "fitted": [
        FrozenEstimator(kind(random_state=0).fit(X, X[:, 0]))
        for kind in (RandomForestRegressor, HistGradientBoostingRegressor)
    ],
    "foldwise": fw.Trimmed(Ridge(), 0.1),
    "values": [re.compile("a"), pd.NA, pd.Timestamp("2020"), np.dtype("f4"), range(3)],
    "fit_params": {"eval_set": [(pd.DataFrame({"a": pd.Categorical(["x"])}), pd.Series([1]))]},
}


@pytest.mark.parametrize("value", PLAIN.values(), ids=PLAIN)
def test_plain_models_have_none(value):
    assert not has_user_code(value, None)


@pytest.mark.parametrize(
    "name",
    [
        "xgboost.XGBClassifier",
        "lightgbm.LGBMRegressor",
        "catboost.CatBoostRegressor",
        "imblearn.over_sampling.SMOTE",
        "imblearn.ensemble.BalancedRandomForestClassifier",
    ],
)
def test_optional_libraries_have_none(name):
    module, _, kind = name.rpartition(".")
    assert not has_user_code(getattr(pytest.importorskip(module), kind)(random_state=0))


READERS = {
    "lambda": lambda X: X,
    "subclass": Subclass(),
    "class": Subclass,
    "method": Subclass().fit,
    "partial": functools.partial(np.round, decimals=1),
    "cached": functools.lru_cache(lambda X: X),
    "vectorized": np.vectorize(lambda x: x),
    "own ufunc": np.frompyfunc(lambda x: x, 1, 1),
    "methodcaller": operator.methodcaller("transform"),
    "attrgetter": operator.attrgetter("accessor.table"),
    "read_parquet": pd.read_parquet,
    "pandas method": pd.DataFrame.eval,
    "loadtxt": np.loadtxt,
    "fromfile": np.fromfile,
    "memmap": np.memmap,
    "loadmat": io.loadmat,
    "svmlight": load_svmlight_file,
    "open": open,
    "environment": os.environ,
    "module": np,
    "generator": (n for n in range(3)),
    "path": Path("missing.json"),
    "name of a file": __file__,
    "files as input": CountVectorizer(input="filename"),
    "object in an array": np.array([lambda X: X]),
}


@pytest.mark.parametrize("value", READERS.values(), ids=READERS)
def test_whatever_can_read_outside_data_is_found_at_any_depth(value):
    assert has_user_code(make_pipeline(FunctionTransformer(kw_args={"k": value}), Ridge()))
    assert has_user_code(Ridge(), {"callbacks": [value]})


def test_a_connection_is_found():
    connection = sqlite3.connect(":memory:")
    assert has_user_code(FunctionTransformer(connection.execute))
    connection.close()


def test_a_boosters_file_parameter_is_found_even_if_the_file_is_missing():
    lightgbm = pytest.importorskip("lightgbm")
    assert has_user_code(lightgbm.LGBMRegressor(forcedsplits_filename="missing.json"))
