import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

from foldwise.data.errors import FitError, FoldwiseError
from foldwise.fitting import Recipe


def test_a_single_model_comes_back_as_itself(problem):
    data = problem(["no", "yes"])
    fitted = data.fit_final([(Recipe(RandomForestClassifier(3, n_jobs=2)), 1.0)])
    expected = RandomForestClassifier(3, random_state=0).fit(data.X, data.y)
    assert (type(fitted), fitted.n_jobs) == (RandomForestClassifier, 2)
    np.testing.assert_allclose(fitted.predict_proba(data.X), expected.predict_proba(data.X))


def test_xgboost_predicts_the_users_labels(problem):
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=20, n_jobs=1)
    data = problem(["a", "b", "c"])
    fitted = data.fit_final([(Recipe(model), 1.0)])
    assert is_classifier(fitted)
    assert list(fitted.classes_) == ["a", "b", "c"]
    assert fitted.score(data.X, data.y) > 0.9
    assert (fitted.classes_[fitted.predict_proba(data.X).argmax(1)] == fitted.predict(data.X)).all()
    assert (clone(fitted).fit(data.X, data.y).predict(data.X) == fitted.predict(data.X)).all()


def test_a_classifier_offers_only_what_its_model_does(problem):
    data = problem(["no", "yes"])
    fitted = data.fit_final([(Recipe(SVC(), ["a", "b"]), 1.0)])
    expected = SVC().fit(data.X[["a", "b"]], data.y).decision_function(data.X[["a", "b"]])
    assert not hasattr(fitted, "predict_proba")
    np.testing.assert_allclose(fitted.decision_function(data.X[["b", "a"]]), expected)


def test_a_blend_of_classifiers_with_different_features(problem):
    data = problem(["a", "b", "c"])
    members = [
        (Recipe(LogisticRegression(), ["a"]), 0.25),
        (Recipe(LogisticRegression(), np.square), 0.75),
    ]
    expected = sum(
        weight * LogisticRegression().fit(table, data.y).predict_proba(table)
        for table, weight in [(data.X[["a"]], 0.25), (data.X**2, 0.75)]
    )
    np.testing.assert_allclose(data.fit_final(members).predict_proba(data.X), expected)


@pytest.mark.parametrize(
    ("module", "kind", "params"),
    [
        ("sklearn.ensemble", "GradientBoostingRegressor", {}),
        ("sklearn.ensemble", "RandomForestRegressor", {}),
        ("sklearn.ensemble", "BaggingRegressor", {}),
        ("xgboost", "XGBRegressor", {}),
        ("lightgbm", "LGBMRegressor", {"n_jobs": 1}),
        ("catboost", "CatBoostRegressor", {"learning_rate": 0.3, "depth": 2}),
    ],
)
def test_a_plateau_of_tree_counts_takes_one_fit(problem, module, kind, params):
    data, model = problem(), getattr(pytest.importorskip(module), kind)(**params)
    base = Recipe(make_pipeline(StandardScaler(), model), ["a", "b"])
    members = [
        (base.with_params({f"{kind.lower()}__n_estimators": size}), weight)
        for size, weight in [(5, 0.5), (2, 0.3), (3, 0.2)]
    ]
    shared, plain = (data.fit_final(members, shortcuts=switch) for switch in (True, False))
    assert (len(shared.estimators_), len(plain.estimators_)) == (1, 3)
    np.testing.assert_allclose(shared.predict(data.X), plain.predict(data.X), atol=1e-6)


def test_columns_in_another_order_do_not_mispredict(problem):
    data = problem()
    fitted = data.fit_final(
        [(Recipe(pytest.importorskip("lightgbm").LGBMRegressor(n_jobs=1)), 1.0)]
    )
    assert (fitted.predict(data.X[list("dcba")].assign(e=1)) == fitted.predict(data.X)).all()
    with pytest.raises(FoldwiseError, match=r"lacks columns.*'d'"):
        fitted.predict(data.X[list("abc")])
    with pytest.raises(FoldwiseError, match="has 3 features"):
        fitted.predict(np.ones((2, 3)))


def test_the_final_fit_keeps_to_n_jobs(problem):
    class Spy(pytest.importorskip("lightgbm").LGBMRegressor):
        def fit(self, X, y):
            seen.update([self.n_jobs], (each["num_threads"] for each in threadpool_info()))
            return super().fit(X, y)

    seen = set()
    problem().fit_final([(Recipe(Spy(n_estimators=1, n_jobs=-1)), 1.0)], n_jobs=1)
    assert seen == {1}


def test_a_failed_final_fit_is_a_fit_error(problem):
    with pytest.raises(FitError, match="alpha"):
        problem().fit_final([(Recipe(Ridge(-1)), 1.0)])


def test_it_predicts_in_a_fresh_process(problem):
    data = problem()
    base = Recipe(GradientBoostingRegressor(), lambda X: X.assign(e=X.b**2))
    members = [(base.with_params({"n_estimators": size}), 0.25) for size in (2, 3)]
    fitted = data.fit_final([*members, (Recipe(Ridge()), 0.5)])
    script = "import pickle, sys; m, X = pickle.load(sys.stdin.buffer); print(m.predict(X).sum())"
    packed = cloudpickle.dumps((fitted, data.X))
    done = subprocess.run(
        [sys.executable, "-c", script], input=packed, capture_output=True, check=True
    )
    assert float(done.stdout) == pytest.approx(fitted.predict(data.X).sum())
