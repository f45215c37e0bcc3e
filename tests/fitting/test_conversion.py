import numpy as np
import pandas as pd
import pytest

from foldwise.fitting.conversion import Conversion


def test_constant_and_repeated_columns_go_and_the_first_copy_stays():
    X = pd.DataFrame({"one": 1, "b": [1, 2], "gap": [1, np.nan], "c": [2, 1], "again": [1.0, 2.0]})
    expected = X[["b", "gap", "c"]].to_numpy("float32")
    np.testing.assert_array_equal(Conversion(np.float32, np.inf).apply(X), expected, strict=True)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.Categorical([1, 2])}),
        pd.DataFrame({"a": ["1", "2"]}),
        pd.DataFrame({"a": [1, 2**60]}),
        pd.DataFrame({"a b": [1, 2], "a_b": [2, 1]}),
        pd.DataFrame({"a<b": [1, 2]}),
        pd.DataFrame({"a": [1, 2], 0: [1, 2]}),
        pd.DataFrame([[1, 2]], columns=["a", "a"]),
        np.eye(2, dtype=int),
    ],
)
def test_a_table_that_an_array_might_misrepresent_is_kept(X):
    assert Conversion(np.float64).apply(X) is X


@pytest.mark.parametrize("params", [{}, {"colsample_bytree": 0.5}, {"extra_trees": True}])
def test_lightgbm_predicts_the_same_with_constant_and_repeated_columns(problem, params):
    model = pytest.importorskip("lightgbm").LGBMRegressor(
        n_estimators=8, min_child_samples=3, **params
    )
    case = problem()
    case.X = case.X.assign(one=1, again=case.X["a"])
    assert case.check_shortcut([model]) == 0
    quick, plain = (case.run([model], shortcuts=on)[0] for on in (True, False))
    np.testing.assert_allclose(quick[0].predict, plain[0].predict, atol=1e-9)
