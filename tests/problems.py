"""A small problem on which the tests of fitting run."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from foldwise.data.errors import FoldwiseWarning
from foldwise.data.folds import Folds
from foldwise.data.predictions import Failure
from foldwise.data.rows import Rows
from foldwise.estimators.final import Member, fit_final
from foldwise.fitting import Fitter, Recipe, work
from foldwise.fitting.fold import FoldTables


class Problem:
    """A small table with its folds, and the short ways to fit on it that the tests share."""

    def __init__(self, labels=None, n_rows=90, n_folds=3, seed=0, **companions):
        random = np.random.default_rng(seed)
        self.X = pd.DataFrame(random.normal(size=(n_rows, 4)), columns=list("abcd"))
        signal = (self.X.a + self.X.b**2 + random.normal(size=n_rows)).to_numpy()
        if labels is None:
            self.rows = Rows(signal, **companions)
        else:
            target = signal.argsort().argsort() * len(labels) // n_rows
            self.rows = Rows(target, np.array(labels), **companions)
        self.folds = Folds.from_splits(KFold(n_folds).split(self.X), n_rows)

    @property
    def y(self):
        return self.rows.labels

    def fitter(self, **options):
        return Fitter(self.X, self.rows, **{"seed": 0, "n_jobs": 1} | options)

    def fit_final(self, members, **options):
        members = [Member(*each) for each in members]
        return fit_final(members, self.X, self.rows, **{"seed": 0, "n_jobs": 1} | options)

    def run(self, models, **options):
        """For each model or recipe, its predictions by fold, or its failure."""
        recipes = {i: m if isinstance(m, Recipe) else Recipe(m) for i, m in enumerate(models)}
        todo = dict.fromkeys(recipes, range(len(self.folds)))
        found = {key: {} for key in recipes}
        for fold, results in self.fitter(**options).run(recipes, self.folds, todo, False):
            for key, result in results.items():
                assert fold not in found[key]
                found[key][fold] = result
        return [
            next((r for r in by_fold.values() if isinstance(r, Failure)), None)
            or [by_fold[fold] for fold in range(len(self.folds))]
            for by_fold in found.values()
        ]

    def one(self, model, **options):
        (result,) = self.run([model], **options)
        assert not isinstance(result, Failure), result
        return result

    def assert_same(self, first, second, tolerance=1e-6):
        assert not isinstance(first, Failure), first
        assert not isinstance(second, Failure), second
        for one, other in zip(first, second, strict=True):
            assert one.responses.keys() == other.responses.keys()
            for name, values in one.responses.items():
                allowed = tolerance * (np.ptp(values) + 1e-7)
                np.testing.assert_allclose(values, other.responses[name], rtol=0, atol=allowed)

    def check_shortcut(self, models, **options):
        """Hold shortcuts to plain fits, and count the plain fits per fold that were still made.

        A shortcut that crashes gives a warning, which is an error here.
        """
        plain, made = self.run(models, shortcuts=False, **options), []
        fit_plainly = FoldTables.fit_and_predict
        with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
            warnings.simplefilter("error", FoldwiseWarning)
            patch.setattr(
                FoldTables, "fit_and_predict", lambda *a: made.append(1) or fit_plainly(*a)
            )
            quick = self.run(models, **options)
        for first, second in zip(plain, quick, strict=True):
            self.assert_same(first, second)
        return len(made) / len(self.folds)

    def count_series(self, models):
        """How many fits the plan makes on a fold."""
        seen, attempt = [], work._do_series
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(work, "_do_series", lambda *a: seen.append(1) or attempt(*a))
            self.run(models)
        return len(seen) / len(self.folds)
