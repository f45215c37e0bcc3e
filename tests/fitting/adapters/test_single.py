import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR, NuSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


@pytest.mark.parametrize("labels", [["no", "yes"], [0, 1, 3]])
def test_classifiers_equal_plain_fits(problem, labels):
    models = [SVC(), NuSVC(), DecisionTreeClassifier(max_depth=3), KNeighborsClassifier(4)]
    models += [KNeighborsClassifier(weights="distance"), SVC(C=1e-3, gamma=1e9)]
    assert problem(labels).check_shortcut(models) == (0 if len(labels) == 2 else 3)


def test_a_decision_of_exactly_zero(problem):
    data = problem(["no", "yes"])
    data.rows.target[:] = [0, 1] * 45
    assert (data.one(SVC(gamma=1e9))[0].decision == 0).all()
    assert data.check_shortcut([SVC(gamma=1e9)]) == 0


def test_regressors_equal_plain_fits(problem):
    problem().check_shortcut([SVR(), DecisionTreeRegressor(max_features=2)])


@pytest.mark.filterwarnings("ignore:.*(onditioned|ingular|converge)")
@pytest.mark.parametrize(
    "arrange",
    [
        lambda X: X,
        lambda X: pd.DataFrame(np.ascontiguousarray(X), copy=False),
        lambda X: X.assign(flag=X.a > 0, count=X.b.rank().astype(int)),
        lambda X: X.astype("float32").assign(flag=X.a > 0),
        lambda X: (X * 9).astype("int8"),
        np.asfortranarray,
    ],
)
def test_linear_models_round_alike_even_when_ill_conditioned(problem, arrange):
    data, classes = problem(), problem(["no", "yes"])
    X = data.X.assign(twin=data.X.a * 3, rare=(np.arange(90) < 5) + data.X.b)
    data.X = classes.X = arrange(X)
    data.check_shortcut([Ridge(1e-13), LinearRegression(), Lasso(0.01), ElasticNet(0.01)])
    classes.check_shortcut([LogisticRegression(), LogisticRegression(solver="saga", tol=0.01)])
