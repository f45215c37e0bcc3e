import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.svm import SVC

import foldwise as fw
from foldwise.inference import Evidence, TTest, paired_t


def on_folds(scores):
    return Evidence(scores, scores)


def test_the_figures_of_scikit_learns_example():
    """From "Statistical comparison of models using grid search"."""
    X, y = make_moons(100, noise=0.352, random_state=1)
    cv = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    found = fw.compare(SVC(), SVC(kernel="linear"), X, y, scoring="roc_auc", cv=cv, n_jobs=1)
    assert found.paired_t.statistic == pytest.approx(2.611, abs=5e-4)
    assert found.corrected_t.statistic == pytest.approx(0.750, abs=5e-4)
    assert found.corrected_t.pvalue / 2 == pytest.approx(0.227, abs=5e-4)
    assert found.corrected_t.interval == pytest.approx((-0.016445, 0.036445), abs=1e-6)
    assert found.verdict == "undecided"


def test_the_paired_test_is_scipys():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    found, expected = paired_t(on_folds(a), on_folds(b)), stats.ttest_rel(a, b)
    assert (found.statistic, found.pvalue) == pytest.approx(expected)
    assert found.interval == pytest.approx(expected.confidence_interval())


@pytest.mark.filterwarnings("error")
def test_equal_scores_or_one_fold_show_nothing():
    assert paired_t(on_folds(np.ones(5)), on_folds(np.ones(5))) == TTest(0, 1, (0, 0))
    assert paired_t(on_folds(np.ones(1)), on_folds(np.zeros(1))) == TTest(0, 1, (-np.inf, np.inf))
