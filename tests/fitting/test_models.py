import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.fitting import is_seed, task_of_model
from foldwise.fitting.copying import copy_model


def test_a_fitted_catboost_that_clone_refuses_is_copied_unfitted():
    booster = pytest.importorskip("catboost").CatBoostRegressor(
        1, cat_features=[0], silent=True, allow_writing_files=False
    )
    model = make_pipeline(FunctionTransformer(), booster).fit(np.eye(3, dtype=int), [1, 2, 3])
    twin = copy_model(model)
    assert (booster.is_fitted(), twin[-1].is_fitted()) == (True, False)
    assert twin[-1].get_params() == booster.get_params()
    assert twin[0] is not model[0]


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (make_pipeline(StandardScaler(), Ridge()), "regression"),
        (GridSearchCV(LogisticRegression(), {}), "classification"),
        (object(), None),
        (Ridge, None),
    ],
)
def test_task_of_model(model, task):
    assert task_of_model(model) == task


def test_is_seed():
    assert all(map(is_seed, ["random_state", "seed", "model__random_seed", "bagging_seed"]))
    assert not any(map(is_seed, ["alpha", "seed__alpha", "seeds"]))
