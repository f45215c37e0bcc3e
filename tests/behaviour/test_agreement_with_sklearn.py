"""Any model, scorer, splitter, target and weights get scikit-learn's scores or a clear refusal."""

from functools import partial

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.utils import _safe_indexing as take
from sklearn.utils import get_tags

import foldwise as fw
from tests.draws import draw, seeds

pytestmark = pytest.mark.filterwarnings("ignore")


class Pooled(BaseEstimator):
    """Answers for each of several folds' test rows with the model that was fitted on that fold."""

    def __init__(self, models, tables):
        self.models, self.tables = models, tables

    def __getattr__(self, name):
        found = getattr(self.models[0], name)
        if not name.startswith(("predict", "decision")):
            return found

        def method(X):
            pairs = zip(self.models, self.tables, strict=True)
            return np.concatenate([getattr(model, name)(table) for model, table in pairs])

        method.__name__ = name
        return method

    def __sklearn_tags__(self):
        return get_tags(self.models[0])


def weight_keyword(model):
    if not isinstance(model, Pipeline):
        return "sample_weight"
    return f"{model.steps[-1][0]}__{weight_keyword(model.steps[-1][1])}"


def by_hand(case, folds, n_scores, weights):
    """As `cross_val_score`, but with weighted scoring, and pooled where scores are fewer."""

    def fit(train):
        params = {} if weights is None else {weight_keyword(case.model): weights[train]}
        return clone(case.model).fit(take(case.X, train), take(case.y, train), **params)

    scores, scorer = [], get_scorer(case.options["scoring"])
    for numbers in np.array_split(range(len(folds)), n_scores):
        trains, tests = zip(*(folds[number] for number in numbers), strict=True)
        model = Pooled(list(map(fit, trains)), [take(case.X, test) for test in tests])
        tested = np.concatenate(tests)
        params = {} if weights is None else {"sample_weight": weights[tested]}
        scores.append(scorer(model, take(case.X, tested), take(case.y, tested), **params))
    return scores


def sklearn_scores(case, folds, n_scores, weights):
    """None if scikit-learn gives no scores either."""
    try:
        if weights is None and n_scores == len(folds):
            options = {"scoring": case.options["scoring"], "error_score": "raise"}
            scores = cross_val_score(case.model, case.X, case.y, cv=folds, **options)
        else:
            scores = by_hand(case, folds, n_scores, weights)
    except Exception:
        return None
    return scores if np.isfinite(scores).all() else None


def parts_of(model):
    return [model, *model.get_params().values()]


def has_partial_weights(model):
    """Without routing, scikit-learn's calibration skips the weights of a model that it wraps."""
    wrapped = [each.estimator for each in parts_of(model) if hasattr(each, "ensemble")]
    return any(hasattr(e, name) for e in wrapped for name in ("steps", "estimator", "estimators"))


def check_refusal(case, study, error):
    """An error that only passes on another library's is acceptable if scikit-learn fails too."""
    if isinstance(error, fw.FitError) or error.__cause__ is not None:
        folds = list(study.folds if study else check_cv(case.options["cv"]).split(case.X, case.y))
        works = partial(sklearn_scores, case, folds, len(folds))
        weights = case.options.get("sample_weight")
        # scikit-learn may need help to route weights, so they count only if equal ones work.
        is_routed = weights is not None and works(np.ones_like(weights)) is not None
        assert works(weights if is_routed else None) is None, f"{error}\n{case}"
        pytest.skip("It fails in scikit-learn too.")


@pytest.mark.parametrize("seed", seeds(60))
def test_the_scores_are_scikit_learns_or_the_refusal_names_its_cause(seed):
    case, study = draw(seed), None
    weights = case.options.get("sample_weight")
    if any(isinstance(each, SelfTrainingClassifier) for each in parts_of(case.model)) and -1 in set(
        case.y
    ):
        pytest.skip("Self-training takes the label -1 to mean that a row has none.")
    try:
        study = fw.Study(case.X, case.y, holdout=None, vary_seeds=False, n_jobs=1, **case.options)
        scores = study.add("model", case.model).scores("model")
    except fw.FoldwiseError as error:
        check_refusal(case, study, error)
        return
    expected = sklearn_scores(case, list(study.folds), len(scores), weights)
    if expected is None or (weights is not None and has_partial_weights(case.model)):
        pytest.skip("It works here, but scikit-learn gives nothing to compare it with.")
    np.testing.assert_allclose(scores, expected, rtol=1e-5, atol=1e-6, err_msg=str(case))
