import threading

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import Failure
from foldwise.estimators.trimmed import Trimmed
from foldwise.fitting import Recipe


class Shrunk:
    def __init__(self, share=1.0):
        self.share = share

    def fit(self, X, y):
        self.level = self.share * y.mean()

    def predict(self, X):
        return np.full(len(X), self.level)


def test_a_recipe_does_not_see_later_edits(problem):
    power, columns, mask = 2, ["a", "b"], np.ones(90, dtype=bool)
    model = make_pipeline(FunctionTransformer(lambda X: X**power), Ridge())
    recipes = [Recipe(model, columns, mask), Recipe(Ridge(), lambda X: X**power)]
    before = problem().fitter().keys(recipes)
    power, mask[0] = 3, False
    columns.pop()
    model.set_params(ridge__alpha=5)
    assert problem().fitter().keys(recipes) == before


def test_a_fitted_warm_start_does_not_carry_over(problem):
    data, forest = problem(), RandomForestRegressor(2, warm_start=True, random_state=0)
    fresh = data.one(forest)
    data.assert_same(data.one(forest.fit(data.X, data.y)), fresh)


def test_nor_does_one_inside_a_plain_object(problem):
    class Wrapper:
        def __init__(self):
            self._inside = [RandomForestRegressor(2, warm_start=True, random_state=0)]

        def fit(self, X, y):
            self._inside[0].fit(X, y)

        def predict(self, X):
            return self._inside[0].predict(X)

    data, used = problem(), Wrapper()
    used.fit(data.X, data.y)
    data.assert_same(data.one(used), data.one(Wrapper()))
    assert len(used._inside[0].estimators_) == 2


def test_the_users_generator_is_not_drawn_from(problem):
    model = pytest.importorskip("xgboost").XGBRegressor(random_state=np.random.RandomState(0))
    assert len(set(problem().fitter().keys([Recipe(model), Recipe(model)]))) == 1


def test_take_cuts_what_has_one_entry_a_row():
    params = {"sample_weight": [1, 2, 3], "cat_features": [0, 1, 2], "other": np.ones(2)}
    taken = Recipe(Ridge(), None, [True, False, True], params).take(np.array([2, 1]), 3)
    assert taken.fit_rows.tolist() == [True, False]
    assert [list(value) for value in taken.fit_params.values()] == [[3, 2], [0, 1, 2], [1, 1]]


def test_with_params_sets_nested_parameters_and_steps_on_a_copy():
    base = Recipe(make_pipeline(StandardScaler(), Ridge()))
    lasso = Lasso()
    changed = base.with_params({"ridge__alpha": 3, "ridge": lasso, "standardscaler": "passthrough"})
    assert changed.describe() == "Lasso(alpha=3)"
    assert (base.model[-1].alpha, lasso.alpha) == (1, 1)


@pytest.mark.parametrize("name", ["ridge__alhpa", "rigde__alpha", "alpha", "ridge__alpha__x"])
def test_an_unknown_parameter_lists_the_valid_ones(name):
    with pytest.raises(FoldwiseError, match=f"Unknown parameter '{name}'.*'ridge__alpha'"):
        Recipe(make_pipeline(StandardScaler(), Ridge())).with_params({name: 1})


@pytest.mark.parametrize(
    ("module", "kind", "real"),
    [
        ("xgboost", "XGBRegressor", ["eta", "rate_drop", "lambda", "max_depth", "seed"]),
        ("lightgbm", "LGBMRegressor", ["min_data", "num_leaf", "lambda_l1", "max_bin", "boosting"]),
        ("catboost", "CatBoostRegressor", ["depth", "max_depth", "rsm"]),
    ],
)
def test_boosters_take_their_native_parameters_and_no_typo(module, kind, real, capfd):
    base = Recipe(make_pipeline(getattr(pytest.importorskip(module), kind)()))
    for name in real:
        value = "dart" if name == "boosting" else 2
        changed = base.with_params({f"{kind.lower()}__{name}": value})
        assert changed.model[0].get_params()[name] == value
    with pytest.raises(FoldwiseError, match=r"Did you mean '\w+__learning_rate'"):
        base.with_params({f"{kind.lower()}__learning_rat": 2})
    assert capfd.readouterr() == ("", "")


def test_catboost_parameters_go_under_the_users_spelling():
    base = Recipe(pytest.importorskip("catboost").CatBoostRegressor(n_estimators=3))
    assert "n_estimators=5" in base.with_params({"iterations": 5}).describe()


def test_an_invalid_value_fails_only_its_candidate(problem):
    results = problem().run([Recipe(Ridge()).with_params({"alpha": a}) for a in (1, -1, "x", 2)])
    assert [isinstance(result, Failure) for result in results] == [False, True, True, False]


def test_an_object_without_get_params_can_be_swept(problem):
    data, half = problem(), Recipe(Shrunk()).with_params({"share": 0.5})
    assert half.describe() == "Shrunk(share=0.5)"
    assert data.one(half)[0].predict[0] == pytest.approx(data.y[30:].mean() / 2)


def test_describe_puts_a_pipelines_model_first_and_shortens_long_steps():
    columns = make_column_transformer((StandardScaler(), list("abcdefghijklmnop")))
    recipe = Recipe(make_pipeline(columns, StandardScaler(with_std=False), Ridge(2)))
    expected = "Ridge(alpha=2) after ColumnTransformer, StandardScaler(with_std=False)"
    assert recipe.describe() == expected


def test_describe_leaves_out_what_is_unset():
    model = pytest.importorskip("xgboost").XGBRegressor(max_depth=3)
    assert Recipe(model).describe() == "XGBRegressor(max_depth=3)"
    assert Recipe(Trimmed(model)).describe() == "Trimmed(XGBRegressor(max_depth=3), fraction=0.02)"


@pytest.mark.parametrize("features", ["a", [], {"a"}, 3, StandardScaler(), [True, False]])
def test_features_of_the_wrong_kind(features):
    with pytest.raises(FoldwiseError, match="features"):
        Recipe(Ridge(), features)


def test_a_model_that_cannot_be_copied():
    with pytest.raises(FoldwiseError, match="Shrunk cannot be copied"):
        Recipe(Shrunk(threading.Lock()))


def test_a_constructor_that_changes_its_arguments_is_not_run_twice():
    class Doubling(BaseEstimator):
        def __init__(self, size=1.0):
            self.size = size * 2

    assert Recipe(Doubling(3.0)).model.size == 6


def test_an_estimator_that_keeps_its_arguments_under_other_names(problem):
    class Renaming(Shrunk, BaseEstimator):
        def __init__(self, amount=1.0):
            self.share = amount

    recipe = Recipe(Renaming(0.5))
    assert recipe.describe() == "Renaming(share=0.5)"
    problem().fitter().check(recipe)
    problem().assert_same(*problem().run([recipe, Shrunk(0.5)]))
