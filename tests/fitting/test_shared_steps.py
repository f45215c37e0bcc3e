import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from foldwise.data.predictions import Failure
from foldwise.fitting import Recipe


class Counted(StandardScaler):
    fits = 0

    def fit(self, X, y=None):
        Counted.fits += 1
        return super().fit(X)


class Noisy(Ridge):
    def fit(self, X, y):
        return super().fit(X, y + np.random.normal(size=len(y)))  # noqa: NPY002


def test_unchanged_steps_are_fitted_once_a_fold(problem):
    base = Recipe(make_pipeline(Counted(), "passthrough", PCA(), make_pipeline(Counted(), Lasso())))
    recipes = [
        base.with_params({"pipeline__lasso__alpha": alpha, "pca__n_components": size})
        for alpha in (0.01, 0.1, 1)
        for size in (1, 3)
    ]
    data, Counted.fits = problem(), 0
    data.run(recipes)
    assert Counted.fits == (1 + 2) * len(data.folds)
    data.check_shortcut(recipes)


def test_steps_that_cross_fit_or_draw_from_the_global_generator(problem):
    data = problem()
    data.X["town"] = list("pqrst") * 18
    encoder = make_column_transformer((TargetEncoder(), ["town"]), remainder="passthrough")
    data.check_shortcut([make_pipeline(encoder, Noisy(alpha)) for alpha in (1, 2, 3)])


def test_a_sampler_acts_on_the_training_rows_only(problem):
    imblearn = pytest.importorskip("imblearn")
    data = problem(["no", "yes"])
    data.rows.target[::2] = 0
    steps = StandardScaler(), imblearn.over_sampling.SMOTE(k_neighbors=2)
    models = [imblearn.pipeline.make_pipeline(*steps, RandomForestClassifier(n)) for n in (2, 3)]
    assert data.check_shortcut(models) == 0
    assert data.count_series(models) == 1


def test_a_failing_step_fails_only_the_candidates_that_have_it(problem):
    models = [make_pipeline(StandardScaler(), PCA(size), Ridge()) for size in (1, 99, 2)]
    assert [isinstance(each, Failure) for each in problem().run(models)] == [False, True, False]
