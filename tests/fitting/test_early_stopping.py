import numpy as np
import pytest
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Rows
from foldwise.data.splitting import validation_split
from foldwise.fitting import Recipe

TIES = np.random.default_rng(0).permutation(90) // 3
WRAPS = [
    lambda model: model,
    lambda model: make_pipeline(StandardScaler(), model),
    lambda model: TransformedTargetRegressor(model, transformer=StandardScaler()),
]


def stopper(module, kind, **params):
    kind = getattr(pytest.importorskip(module), kind)
    threads = {"thread_count" if module == "catboost" else "n_jobs": 1}
    return kind(n_estimators=300, learning_rate=0.9, max_depth=2, **threads, **params)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize(
    ("module", "kind"),
    [("xgboost", "XGBRegressor"), ("lightgbm", "LGBMRegressor"), ("catboost", "CatBoostRegressor")],
)
def test_boosters_stop_early(problem, module, kind, wrap, routing, capfd):
    data = problem(weights=np.linspace(1, 2, 90))
    recipe = Recipe(wrap(stopper(module, kind, early_stopping_rounds=2)))
    with config_context(enable_metadata_routing=routing):
        data.fitter().check(recipe)
        fitted = data.fit_final([(recipe, 1.0)])
    assert fitted.score(data.X, data.y) > 0.2
    fitted = getattr(fitted, "estimators_", [fitted])[0]
    booster = fitted[-1] if hasattr(fitted, "steps") else getattr(fitted, "regressor_", fitted)
    assert type(booster).__name__ == kind
    assert (booster.best_iteration if module == "xgboost" else booster.best_iteration_) < 100
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("shortcuts", [True, False])
def test_the_validation_rows_are_whole_groups_of_the_training_fold(problem, shortcuts):
    class Spy(pytest.importorskip("xgboost").XGBClassifier):
        def fit(self, X, y, **params):
            seen.append((X.index, params["eval_set"][0][0].index))
            return super().fit(X, y, **params)

    seen, data = [], problem(["no", "yes"], groups=TIES)
    model = make_pipeline(FunctionTransformer(), Spy(n_estimators=4, early_stopping_rounds=2))
    data.one(model, shortcuts=shortcuts)
    for (train, _), (fitted, held) in zip(data.folds, seen, strict=True):
        assert sorted([*fitted, *held]) == list(train)
        assert not np.isin(TIES[held], TIES[fitted]).any()


def test_lightgbms_callback_counts_as_early_stopping(problem):
    callbacks = [pytest.importorskip("lightgbm").early_stopping(2, verbose=False)]
    by_callback = Recipe(stopper("lightgbm", "LGBMRegressor"), fit_params={"callbacks": callbacks})
    by_parameter = stopper("lightgbm", "LGBMRegressor", early_stopping_round=2)
    problem().assert_same(*problem().run([by_callback, by_parameter]))


def test_catboosts_weighted_validation_rows_keep_their_categories(problem):
    data = problem(n_folds=2, weights=np.linspace(1, 2, 90))
    data.X["kind"] = list("xyz") * 30
    params = {"cat_features": ["kind"], "early_stopping_rounds": 2}
    by_fit = Recipe(stopper("catboost", "CatBoostRegressor"), fit_params=params)
    data.assert_same(*data.run([by_fit, stopper("catboost", "CatBoostRegressor", **params)]))


def test_lightgbm_takes_a_negative_patience_as_off(problem):
    models = [
        stopper("lightgbm", "LGBMRegressor", **p) for p in ({"early_stopping_rounds": -1}, {})
    ]
    problem().assert_same(*problem().run(models))


def test_with_time_the_latest_rows_validate():
    train, held = validation_split(Rows(np.zeros(90), time=TIES), 0.15, 0)
    assert TIES[train].max() < TIES[held].min()


def test_a_class_of_one_row_stays_in_training():
    target = np.r_[0, np.tile([1, 2], 20)]
    _, held = validation_split(Rows(target, np.arange(3)), 0.15, 0)
    assert np.bincount(target[held]).tolist() == [0, 3, 3]


def test_early_stopping_inside_a_search_is_refused(problem):
    search = GridSearchCV(stopper("xgboost", "XGBRegressor", early_stopping_rounds=2), {})
    with pytest.raises(FoldwiseError, match="XGBRegressor stops early, but inside GridSearchCV"):
        problem().fitter().check(Recipe(search))
