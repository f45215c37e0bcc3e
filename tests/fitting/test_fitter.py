import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import ExtraTreeRegressor

from foldwise.data.errors import FitError
from foldwise.data.predictions import Failure, Predictions
from foldwise.fitting import Recipe


class Answering:
    """Has no get_params, and predicts whatever `answer` makes of the test rows."""

    def __init__(self, answer):
        self.answer = answer

    def fit(self, X, y):
        pass

    def predict(self, X):
        return self.answer(X)


def joined(by_fold):
    return Predictions.concatenate(by_fold)


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("container", ["pandas", "polars", "array", "sparse"])
def test_predictions_equal_cross_val_predict(problem, container, shortcuts):
    data = problem(["low", "mid", "top"])
    if container == "polars":
        data.X = pytest.importorskip("polars").from_pandas(data.X)
    elif container != "pandas":
        data.X = data.X.to_numpy() if container == "array" else sparse.csr_matrix(data.X)
    model = make_pipeline(
        StandardScaler(with_mean=False), LogisticRegression(class_weight={"low": 3})
    )
    ours = joined(data.one(model, shortcuts=shortcuts))

    def theirs(method):
        folds = [
            (data.X[train] if container != "pandas" else data.X.iloc[train], train, test)
            for train, test in data.folds
        ]
        rows = data.X.iloc if container == "pandas" else data.X
        return np.concatenate(
            [getattr(model.fit(X, data.y[train]), method)(rows[test]) for X, train, test in folds]
        )

    assert (data.rows.classes[ours.predict] == theirs("predict")).all()
    np.testing.assert_allclose(ours.proba, theirs("predict_proba"), atol=1e-12)
    np.testing.assert_allclose(ours.decision, theirs("decision_function"), atol=1e-12)


def test_features_fit_rows_and_fit_params_equal_a_plain_loop(problem):
    data = problem()
    data.X.index = np.zeros(90, dtype=int)
    mask, weights = np.arange(90) % 3 > 0, np.linspace(1, 9, 90)
    recipe = Recipe(Ridge(), lambda X: X.assign(e=X.b**2), mask, {"sample_weight": weights})
    table = data.X.assign(e=data.X.b**2)
    for (train, test), ours in zip(data.folds, data.one(recipe), strict=True):
        kept = train[mask[train]]
        model = Ridge().fit(table.iloc[kept], data.y[kept], weights[kept])
        np.testing.assert_allclose(ours.predict, model.predict(table.iloc[test]))


def test_a_features_function_runs_once_for_all_folds_and_once_for_the_final_fit(problem):
    def features(X):
        sizes.append(len(X))
        warnings.warn("slow", stacklevel=1)
        return X

    data, sizes = problem(), []
    fitter, base = data.fitter(), Recipe(Lasso(), features)
    recipes = {alpha: base.with_params({"alpha": alpha}) for alpha in (0.1, 0.2)}
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitter.check(base)
        for key, recipe in recipes.items():
            fitter.keys([recipe])[0]
            list(fitter.run(recipes, data.folds, {key: [0, 1]}, False))
        assert sizes.count(90) == 1
        data.fit_final([(recipe, 0.5) for recipe in recipes.values()])
    assert (sizes.count(90), len(caught)) == (2, 1)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_the_users_own_code_gets_a_series_if_the_user_gave_one(problem, shortcuts):
    class MeanBySign:
        def fit(self, X, y):
            self.means = y.groupby(X.a > 0).mean()
            return self

        def transform(self, X):
            return (X.a > 0).map(self.means).to_frame()

    data = problem(given=pd.Series(problem().y))
    first = data.one(make_pipeline(MeanBySign(), Ridge(1e-9)), shortcuts=shortcuts)[0]
    positive = (data.X.a > 0).to_numpy()
    np.testing.assert_allclose(first.predict[positive[:30]], data.y[30:][positive[30:]].mean())


def test_only_the_listed_folds_are_done(problem):
    data = problem()
    recipes = {
        key: Recipe(RandomForestRegressor(size)) for key, size in [("a", 2), ("b", 3), ("c", 4)]
    }
    done = list(data.fitter().run(recipes, data.folds, {"a": [0, 2], "b": [2], "c": []}, False))
    assert [(fold, list(results)) for fold, results in done] == [(0, ["a"]), (2, ["a", "b"])]
    assert (done[1][1]["a"].predict == data.one(recipes["a"])[2].predict).all()


@pytest.mark.parametrize(
    ("answer", "labels", "message"),
    [
        (lambda X: 1 / 0, None, "ZeroDivisionError: division by zero"),
        (lambda X: X.a * np.nan, None, "NaN"),
        (lambda X: X.a * np.inf, None, "infinite"),
        (lambda X: X.a[1:], None, "shape (29,) for 30 rows"),
        (lambda X: X, None, "shape (30, 4)"),
        (lambda X: ["maybe"] * len(X), ["no", "yes"], "'maybe'"),
        (lambda X: exit(3), None, "SystemExit"),
    ],
)
def test_a_bad_model_fails_and_the_others_finish(problem, answer, labels, message):
    good = LogisticRegression() if labels else Ridge()
    bad, other = problem(labels).run([Answering(answer), good])
    assert bad.fold == 0
    assert message in bad.message
    assert len(other) == 3


def test_a_failure_keeps_the_users_own_frames(problem):
    (failure,) = problem().run([Answering(lambda X: 1 / 0)])
    assert "return self.answer(X)" in failure.trace
    assert "responses.py" not in failure.trace


def test_the_folds_after_a_failure_are_skipped(problem):
    class Counted(Answering):
        fits = 0

        def fit(self, X, y):
            Counted.fits += 1

    (failure,) = problem().run([Counted(lambda X: X.a * (np.nan if 30 in X.index else 1))])
    assert (failure.fold, Counted.fits) == (1, 2)


@pytest.mark.parametrize(("error", "raised"), [(MemoryError, FitError), (KeyboardInterrupt,) * 2])
def test_what_is_not_the_models_fault_ends_the_run(problem, error, raised):
    def answer(X):
        raise error

    with pytest.raises(raised):
        problem().run([Answering(answer)])


@pytest.mark.parametrize("shortcuts", [True, False])
def test_an_unseen_category_names_its_column_and_the_remedy(problem, shortcuts):
    data = problem()
    data.X["town"] = ["Oslo"] * 40 + ["Lima"] + ["Oslo"] * 49
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["town"])), Ridge())
    (failure,) = data.run([model], shortcuts=shortcuts)
    assert failure.fold == 1
    assert "Column 'town'" in failure.message
    assert "handle_unknown" in failure.message


def test_a_warning_reaches_the_user_once(problem):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        problem().run([Lasso(alpha, max_iter=1, tol=1e-12) for alpha in (1e-3, 1e-4)])
    assert [each.category.__name__ for each in caught] == ["ConvergenceWarning"]


@pytest.mark.parametrize(("progress", "is_shown"), [(True, True), (None, False), (False, False)])
def test_the_progress_bar(problem, capsys, progress, is_shown):
    data = problem()
    list(data.fitter().run({"a": Recipe(Ridge())}, data.folds, {"a": [0, 1]}, progress))
    out, err = capsys.readouterr()
    assert (out, "left" in err) == ("", is_shown)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), RandomForestRegressor(2)),
        GridSearchCV(Ridge(), {"alpha": np.logspace(-1, 2, 12)}, cv=KFold(2, shuffle=True)),
        Answering(lambda X: np.random.random(len(X))),  # noqa: NPY002
    ],
)
def test_random_models_follow_the_seed_and_leave_the_global_generator(problem, model):
    data, before = problem(), repr(np.random.get_state())  # noqa: NPY002
    first, again, other = (joined(data.one(model, seed=seed)).predict for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
    assert repr(np.random.get_state()) == before  # noqa: NPY002


def test_twins_in_an_ensemble_get_different_seeds(problem):
    twins = VotingRegressor([("a", ExtraTreeRegressor()), ("b", ExtraTreeRegressor())])
    fitted = problem().fit_final([(Recipe(twins), 1.0)])
    assert [tree.random_state for tree in fitted.estimators_] == [0, 1]
    assert twins.estimators[0][1].random_state is None


def test_a_class_missing_from_a_training_fold(problem):
    xgboost = pytest.importorskip("xgboost")
    data = problem(["a", "b", "c"])
    data.rows = replace(data.rows, target=np.r_[0, 0, np.where(data.X.a[2:] > 0, 2, 1)])
    for model in (LogisticRegression(), xgboost.XGBClassifier(n_estimators=3)):
        first = data.one(model)[0]
        assert (first.proba[:, 0] == 0).all()
        assert (first.predict == data.rows.target[:30]).mean() > 0.7
        assert (first.predict == first.proba.argmax(axis=1)).all()
        assert first.decision is None or (first.decision.argmax(axis=1) == first.predict).all()


@pytest.mark.parametrize("labels", [[False, True], [0.5, 1.5], [1.0, 2.0], [-1, 4]])
def test_labels_of_any_kind(problem, labels):
    catboost = pytest.importorskip("catboost")
    for model in (LogisticRegression(), catboost.CatBoostClassifier(2, depth=1)):
        ours = problem(labels, n_folds=2).one(model, shortcuts=False)
        problem().assert_same(ours, problem([0, 1], n_folds=2).one(model, shortcuts=False))


def test_a_catboost_subclass_with_its_own_predict(problem):
    class Clipped(pytest.importorskip("catboost").CatBoostRegressor):
        def predict(self, X):
            return super().predict(X).clip(max=-9)

    assert (joined(problem().one(Clipped(2, depth=1))).predict == -9).all()


def test_catboost_with_cat_features_leaves_nothing_behind(problem, tmp_path, monkeypatch, capfd):
    catboost = pytest.importorskip("catboost")
    monkeypatch.chdir(tmp_path)
    data = problem(n_folds=2)
    data.X["kind"] = list("xyz") * 30
    booster = catboost.CatBoostRegressor(3, depth=2, cat_features=["kind"], verbose=1)
    model = make_pipeline(FunctionTransformer(), booster)
    data.check_shortcut([model, VotingRegressor([("only", booster)])])
    data.fit_final([(Recipe(model), 1.0)])
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")
    assert booster.get_params()["verbose"] == 1


@pytest.mark.parametrize("shortcuts", [True, False])
def test_steps_that_write_into_their_input_harm_nobody(problem, shortcuts):
    def models(copy):
        steps = StandardScaler(copy=copy, with_std=False), StandardScaler(copy=copy)
        return [make_pipeline(*steps[:n], LogisticRegression(C=C)) for n in (1, 2) for C in (1, 2)]

    data = problem(["no", "yes"])
    data.X = data.X.to_numpy() * 3 + 5
    before = data.X.copy()
    results = data.run(models(False), shortcuts=shortcuts), data.run(models(True), shortcuts=False)
    for careless, careful in zip(*results, strict=True):
        data.assert_same(careless, careful)
    assert (before == data.X).all()


def test_a_plain_sweep_yields_each_fit(problem):
    data = problem()
    recipes = {alpha: Recipe(Lasso(alpha)) for alpha in (0.1, 0.2)}
    done = list(data.fitter().run(recipes, data.folds, dict.fromkeys(recipes, range(3)), False))
    assert [len(results) for _, results in done] == [1] * 6
    ours = np.concatenate([results[0.1].predict for _, results in done if 0.1 in results])
    np.testing.assert_allclose(ours, cross_val_predict(Lasso(0.1), data.X, data.y, cv=3))
    assert not any(isinstance(each, Failure) for _, results in done for each in results.values())


class TestKeys:
    @pytest.mark.parametrize(
        ("module", "kind", "noise"),
        [
            ("sklearn.ensemble", "RandomForestRegressor", {"n_jobs": 2, "verbose": 1}),
            ("xgboost", "XGBRegressor", {"nthread": 2, "n_jobs": 3, "verbosity": 0}),
            ("lightgbm", "LGBMRegressor", {"num_threads": 2, "n_jobs": 3, "verbosity": 0}),
            ("catboost", "CatBoostRegressor", {"thread_count": 2, "silent": True}),
        ],
    )
    def test_only_what_changes_predictions_counts(self, problem, module, kind, noise):
        kind, data = getattr(pytest.importorskip(module), kind), problem()
        base = Recipe(kind(n_estimators=5, max_depth=2))
        same = [
            Recipe(kind(n_estimators=5, max_depth=2, **noise)),
            base.with_params({"n_estimators": np.int64(5)}),
            Recipe(kind(n_estimators=5)).with_params({"max_depth": 2}),
        ]
        key = data.fitter(shortcuts=False).keys([base])[0]
        assert data.fitter().keys(same) == [key] * 3
        assert data.fitter().keys([base.with_params({"n_estimators": 6})])[0] != key

    def test_a_new_column_changes_only_the_keys_of_those_that_see_it(self, problem):
        data, recipes = problem(), [Recipe(Ridge()), Recipe(Ridge(), ["a", "b"])]
        before = data.fitter().keys(recipes)
        data.X = pd.concat([data.X, data.X.a.rename("new")], axis=1)
        after = data.fitter().keys(recipes)
        assert (before[0] != after[0], before[1] == after[1]) == (True, True)

    def test_rows_parameters_and_seed_count(self, problem):
        data, rows = problem(), np.arange(90)
        recipes = [
            Recipe(RandomForestRegressor(), fit_rows=mask, fit_params=params)
            for mask in (None, rows > 1, rows > 2)
            for params in (None, {"sample_weight": rows}, {"sample_weight": rows + 1})
        ]
        fitters = data.fitter(), data.fitter(seed=1), data.fitter(vary_seeds=True)
        assert len({key for fitter in fitters for key in fitter.keys(recipes)}) == 27

    def test_features_that_agree_on_these_rows_only_have_different_keys(self, problem):
        def keys():
            features = None, list("abcd"), lambda X: X.fillna(0), lambda X: X.fillna(1)
            return problem().fitter().keys([Recipe(Ridge(), each) for each in features])

        assert len(set(keys())) == 4
        assert keys() == keys()

    def test_the_global_generator_and_a_cache_folder_do_not_count(self, problem, tmp_path):
        def key(memory):
            np.random.random()  # noqa: NPY002
            search = RandomizedSearchCV(Ridge(), {"alpha": stats.loguniform(1, 9)})
            return problem().fitter().keys([Recipe(make_pipeline(search, memory=memory))])[0]

        assert key(None) == key(str(tmp_path))

    def test_the_index_counts_for_a_model_that_reads_it(self, problem):
        data, recipes = problem(), [Recipe(Ridge()), Recipe(Answering(lambda X: X.index))]
        before = data.fitter().keys(recipes)
        data.X.index += 1
        after = data.fitter().keys(recipes)
        assert (before[0] == after[0], before[1] != after[1]) == (True, True)

    def test_a_key_follows_what_the_features_function_calls(self, problem):
        class Helper:
            power = 2

        fitter, recipe = problem().fitter(), Recipe(Ridge(), lambda X: X**Helper.power)
        before = fitter.keys([recipe])[0]
        Helper.power = 3
        assert fitter.keys([recipe])[0] != before

    def test_a_key_follows_the_users_code_as_it_is_now(self, problem):
        class Own(Answering):
            pass

        fitter, recipe = problem().fitter(), Recipe(Own(len))
        before = fitter.keys([recipe])[0]
        Own.predict = lambda self, X: X.a
        assert fitter.keys([recipe])[0] != before
