import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from foldwise.data.errors import FoldwiseError
from foldwise.datasets import noisy_sine
from foldwise.estimators.trimmed import Trimmed

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(100, 2))
Y = X @ [1, 2] + RANDOM.normal(size=100) + 30 * (np.arange(100) % 25 == 24)
WEIGHTS = RANDOM.uniform(0.9, 1.1, size=100)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [Ridge(), LinearRegression(), LogisticRegression()])
def test_estimator_checks(model):
    check_estimator(Trimmed(model, 0.1))


@pytest.mark.parametrize("count", [1, 2, 7, 29, 50])
def test_it_equals_a_plain_loop(count):
    errors = abs(Y - cross_val_predict(Ridge(), X, Y, cv=KFold(5, shuffle=True, random_state=0)))
    kept = np.argsort(errors)[:-count]
    plain = Ridge().fit(X[kept], Y[kept]).predict(X)
    trimmed = Trimmed(Ridge(), count / 100).fit(X, Y)
    assert trimmed.outliers_.sum() == count
    np.testing.assert_allclose(trimmed.predict(X), plain + np.mean(Y - plain))


def test_fraction_zero_is_the_plain_model():
    forest = RandomForestRegressor(3, random_state=1)
    predicted = Trimmed(forest, 0).fit(X, Y).predict(X)
    assert not hasattr(forest, "estimators_")
    np.testing.assert_array_equal(predicted, forest.fit(X, Y).predict(X))


def test_an_unseeded_model_is_repeatable():
    first, second = (Trimmed(RandomForestRegressor(2)).fit(X, Y).predict(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("fraction", [-0.01, 0.51, 2, np.nan, "2%", None])
def test_a_bad_fraction_is_refused(fraction):
    with pytest.raises(FoldwiseError, match=r"from 0 to 0\.5"):
        Trimmed(Ridge(), fraction).fit(X, Y)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_with_text(library):
    frame = pytest.importorskip(library).DataFrame(
        {"a": X[:, 0], "b": X[:, 1], "c": ["u", "v"] * 50}
    )
    encoder = make_column_transformer((OneHotEncoder(), [2]), (StandardScaler(), [0, 1]))
    y = pd.Series(Y, index=np.arange(100)[::-1])
    trimmed = Trimmed(make_pipeline(encoder, Ridge()), 0.04).fit(frame, y)
    assert np.flatnonzero(trimmed.outliers_).tolist() == [24, 49, 74, 99]
    assert trimmed.predict(frame).mean() == pytest.approx(Y.mean())


def test_sparse_equals_dense():
    kinds = (np.asarray, sparse.coo_matrix)
    dense, thin = (Trimmed(Ridge()).fit(kind(X), Y).predict(kind(X)) for kind in kinds)
    np.testing.assert_allclose(thin, dense, atol=1e-4)


def test_weights_reach_the_end_of_a_pipeline_and_the_offset():
    model = make_pipeline(StandardScaler(), Ridge())
    trimmed = Trimmed(model, 0.045).fit(X, Y, sample_weight=WEIGHTS)
    kept = Y < 15
    plain = model.fit(X[kept], Y[kept], ridge__sample_weight=WEIGHTS[kept]).predict(X)
    np.testing.assert_allclose(trimmed.predict(X), plain + np.average(Y - plain, weights=WEIGHTS))


def test_a_plain_object_gets_its_rows_parameters_and_whole_groups():
    fits = []

    class Mean:
        def fit(self, X, y, rows, note):
            assert (X[:, 0].tolist(), note) == (list(rows), "kept")
            fits.append(rows)
            self.mean = y.mean()

        def predict(self, X):
            return np.full(len(X), self.mean)

    rows = np.arange(100)
    Trimmed(Mean()).fit(rows[:, None], Y, groups=rows // 10, rows=rows, note="kept")
    assert [len(each) for each in fits] == [80] * 5 + [98]
    assert all(set(np.bincount(each // 10)) <= {0, 10} for each in fits[:5])


def test_rows_that_no_inner_fold_tests_are_kept():
    y = Y + 100 * (np.arange(100) == 0)
    outliers = Trimmed(Ridge(), cv=TimeSeriesSplit(3)).fit(X, y).outliers_
    assert (outliers.sum(), outliers[:25].sum()) == (2, 0)


def test_a_classifier_keeps_every_class_and_is_never_certain_of_a_common_one():
    features, y = make_classification(300, flip_y=0.2, weights=[0.8], random_state=0)
    labels = np.array(["no", "yes", "rare"])[np.where(np.arange(300) < 5, 2, y)]
    trimmed = Trimmed(DecisionTreeClassifier(min_samples_leaf=10), 0.1).fit(features, labels)
    for label in trimmed.classes_:
        assert trimmed.outliers_[labels == label].mean() <= 0.1
    proba = trimmed.predict_proba(features)
    assert trimmed.classes_.tolist() == ["no", "rare", "yes"]
    assert log_loss(labels, proba) < log_loss(labels, trimmed.model_.predict_proba(features))
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    np.testing.assert_array_equal(trimmed.predict(features), trimmed.classes_[proba.argmax(axis=1)])


def test_a_classifier_without_probabilities_is_refused():
    with pytest.raises(FoldwiseError, match="predict_proba"):
        Trimmed(LinearSVC()).fit(X, Y > 0)


def error_ratio(model, X_train, y_train, X_test, y_test):
    fitted = (each.fit(X_train, y_train) for each in (Trimmed(model), model))
    trimmed, plain = (np.mean((each.predict(X_test) - y_test) ** 2) for each in fitted)
    return trimmed / plain


def test_it_helps_where_outliers_are_noise():
    assert error_ratio(GradientBoostingRegressor(random_state=0), *noisy_sine()) < 0.98


def test_it_hurts_where_they_are_signal(data_dir):
    table = pd.get_dummies(pd.read_csv(data_dir / "diamonds.csv").sample(6000, random_state=0))
    y = table.pop("price")
    model = GradientBoostingRegressor(n_estimators=50, random_state=0)
    assert error_ratio(model, table[:2000], y[:2000], table[2000:], y[2000:]) > 1.02
