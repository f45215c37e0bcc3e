import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge

from foldwise.data.predictions import Failure

ALPHAS = [1e-3, 0.1, 1, 30, 1e4]


@given(
    n_columns=st.sampled_from([1, 8, 100]),
    scale=st.sampled_from([1e-3, 1, 1e3, 1e7]),
    shift=st.sampled_from([0, 1e5]),
    is_weighted=st.booleans(),
    fit_intercept=st.booleans(),
)
@pytest.mark.filterwarnings("ignore:.*(onditioned|ingular)")
def test_the_path_equals_plain_fits(problem, n_columns, scale, shift, is_weighted, fit_intercept):
    data = problem(n_folds=2, weights=np.linspace(0, 3, 90) if is_weighted else None)
    X = np.random.default_rng(0).normal(size=(90, n_columns))
    data.X = np.column_stack([X, X[:, 0], data.X.a * scale + shift])
    plain_fits = data.check_shortcut(
        [Ridge(alpha, fit_intercept=fit_intercept) for alpha in ALPHAS]
    )
    is_ill_conditioned = scale > 1 or (shift > 0 and not fit_intercept)
    assert plain_fits == 0 or is_ill_conditioned


def test_one_decomposition_serves_every_alpha(problem):
    assert problem().check_shortcut([Ridge(alpha) for alpha in ALPHAS]) == 0


@pytest.mark.parametrize("convert", [sparse.csr_matrix, lambda X: X.astype("float32")])
def test_sparse_and_float32_rows_are_fitted_plainly(problem, convert):
    data = problem()
    data.X = convert(data.X)
    assert data.check_shortcut([Ridge(alpha) for alpha in ALPHAS]) >= len(ALPHAS)


@pytest.mark.parametrize("params", [{"solver": "sag"}, {"positive": True}])
def test_iterative_solvers_are_fitted_plainly(problem, params):
    assert problem().check_shortcut([Ridge(alpha, **params) for alpha in (1, 2)]) == 2


def test_what_a_plain_fit_refuses_is_refused(problem):
    data = problem()
    assert all(isinstance(each, Failure) for each in data.run([Ridge(a, tol=-1) for a in ALPHAS]))
    data.X.iloc[0, 0] = np.nan
    assert all("NaN" in each.message for each in data.run([Ridge(a) for a in ALPHAS]))
