"""The estimator that stands in for `GridSearchCV` and `RandomizedSearchCV`."""

import copy
import re
from collections.abc import Mapping
from contextlib import suppress
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from foldwise.analyses.search.run import keep_blend
from foldwise.data.columns import is_whole
from foldwise.data.errors import FitError, FoldwiseError, FoldwiseWarning, notice
from foldwise.data.messages import PYTHON_TERMS
from foldwise.data.table import Table
from foldwise.data.text import setting_text
from foldwise.engine import arguments, row_arguments
from foldwise.engine.adding import register_model
from foldwise.engine.audit import AuditRules
from foldwise.engine.names import bind
from foldwise.engine.search.bias import expected_score
from foldwise.engine.search.budget import Budget
from foldwise.engine.search.job import Request
from foldwise.engine.search.run import Searched, run_searches
from foldwise.engine.session import Session
from foldwise.estimators.final import FinalModel
from foldwise.fitting import Recipe, task_of_model
from foldwise.fitting.models import name_of
from foldwise.fitting.sample import WEIGHT
from foldwise.search_cv.arguments import (
    ONLY_METRIC,
    check_weights_are_requested,
    deciding_metric,
    read_data,
    read_scorings,
    read_space,
)
from foldwise.search_cv.predicting import PredictingMixin, check_has_final_model
from foldwise.search_cv.results import cv_results
from foldwise.store.records import SweepRecord
from foldwise.study import Study, session_of

_BEST, _BLEND = "best", "blend"


class FailedTrialsWarning(FoldwiseWarning, FitFailedWarning):
    """A filter for scikit-learn's warning applies to this one too."""


_REMEDIES = {
    "keep_copies_together": "drop the copies",
    "leave_out": "drop it from X",
    "otherwise_allow": "Otherwise you can ignore this warning.",
    "use_as_groups": "pass groups={values} to fit",
    "use_as_time": "sort the rows by it and pass cv=TimeSeriesSplit()",
}


class SearchCV(PredictingMixin, MetaEstimatorMixin, BaseEstimator):
    """Search an estimator's parameters, and predict with a weighted average of the best trials.

    Use it in place of `GridSearchCV` or `RandomizedSearchCV`. It sets no holdout aside. With a
    grid, a splitter as `cv` and `blend=False`, it gives the results of `GridSearchCV`.

    Parameters
    ----------
    estimator : estimator
        A regressor or a classifier with one target. A precomputed kernel is refused.
    param_grid : dict or list of dicts, default=None
        A list of values or a SciPy distribution for each parameter name. None uses built-in ranges,
        which exist for boosters, forests, penalised linear models, SVMs and nearest neighbours.
    n_iter : int, default=None
        The number of settings to try, up to 10,000. Without it or a time budget, a grid of lists is
        tried whole, and otherwise 24 or 32 settings are drawn. A setting can give several trials,
        where one fit serves several numbers of trees or ridge penalties.
    time_budget : float, default=None
        The number of seconds for the whole of `fit`, including the final fits. It stops sooner if
        more settings could not help, and can run over by a few fits.
    scoring : str, callable, list or dict, default=None
        A scorer or its name, or several of them. None means R² or accuracy, and is refused for an
        estimator with its own `score`. A scorer may not read the fitted model or return a dict.
    cv : int, splitter or iterable of (train, test) pairs, default=5
        The number of folds, or your own folds. Unlike in scikit-learn, a number shuffles the rows,
        so give a splitter such as `TimeSeriesSplit` for ordered rows.
    repeats : int, default=1
        How often to repeat the cross-validation, if `cv` is a number.
    refit : bool, str or callable, default=True
        Whether to fit a final model on all rows. With several metrics, give the name of the one
        that decides. A function takes `cv_results_` and returns the best index, and there is then
        no blend.
    blend : bool, default=True
        Whether to predict with a blend, which is an average of trials with learned weights. If
        False, or for a classifier without `predict_proba`, `best_estimator_` predicts.
    n_jobs : int, default=-1
        The largest number of cores to use. -1 means all.
    random_state : int, RandomState instance or None, default=0
        The seed for the folds, the drawn settings and any model that has no seed of its own.
    verbose : int, default=0
        Above 0, it shows a progress bar and prints the result.
    path : str or path-like, default=None
        A file that stores the trials, so that an interrupted search can resume. It belongs to one
        data set, so leave it out inside `cross_val_score`.
    param_distributions : dict or list of dicts, default=None
        Another name for `param_grid`. Give only one of them.
    error_score : "raise" or float, default=np.nan
        The score that `cv_results_` shows for a trial that fails. Such a trial is never chosen.
        "raise" raises a `FitError` instead.
    return_train_score : bool, default=False
        Whether to add training scores to `cv_results_`. This fits every trial again on every fold,
        outside any time budget.
    pre_dispatch : int or str, default=None
        It has no effect, and is accepted for compatibility with scikit-learn.

    Attributes
    ----------
    best_params_ : dict
        The parameters of the best trial.
    best_score_ : float
        The mean score of the best trial. It tends to be too high, because it is the best of many.
    expected_score_ : float
        The score to expect of the final model on new rows, corrected for selection bias.
    best_index_ : int
        The position of the best trial in `cv_results_`.
    best_estimator_ : estimator
        The best single model, fitted on all rows. It is not set if `refit=False`.
    blend_ : estimator or None
        The fitted blend, or None if `best_estimator_` predicts. It is not set if `refit=False`.
    cv_results_ : dict
        As in `GridSearchCV`, except that a trial that was dropped early has NaN as its mean and
        ranks last. With your own folds, `blend=False` or a `refit` function, no trial is dropped
        from a grid or from `n_iter` draws, unless there is a time budget.
    scorer_ : callable or dict
        The scorer, or each scorer by name.
    multimetric_ : bool
        Whether `scoring` is a list or a dict of metrics.
    n_splits_ : int
        The number of folds, over all repeats.
    refit_time_ : float
        The seconds that the final fits took.
    study_ : Study or None
        The study, with the candidate "best" and any "blend". It is None in a pickled copy.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> search = fw.SearchCV(Ridge(), {"alpha": [0.1, 10.0]}).fit(X, y)
    >>> search.best_params_
    {'alpha': 0.1}
    """

    __metadata_request__fit: ClassVar = {"groups": True, WEIGHT: True}

    def __init__(
        self,
        estimator: Any,
        param_grid: Any = None,
        *,
        n_iter: int | None = None,
        time_budget: float | None = None,
        scoring: Any = None,
        cv: Any = 5,
        repeats: int = 1,
        refit: Any = True,
        blend: bool = True,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        verbose: int = 0,
        path: Any = None,
        param_distributions: Any = None,
        error_score: Any = np.nan,
        return_train_score: bool = False,
        pre_dispatch: Any = None,
    ) -> None:
        self.estimator, self.param_grid = estimator, param_grid
        self.n_iter, self.time_budget = n_iter, time_budget
        self.scoring, self.cv, self.repeats = scoring, cv, repeats
        self.refit, self.blend = refit, blend
        self.n_jobs, self.random_state = n_jobs, random_state
        self.verbose, self.path = verbose, path
        self.param_distributions, self.error_score = param_distributions, error_score
        self.return_train_score, self.pre_dispatch = return_train_score, pre_dispatch

    def fit(self, X: Table, y: Any = None, *, groups: Any = None, **fit_params: Any) -> Self:
        """Run the search and, unless `refit=False`, fit the final model on all rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The target. It is required.
        groups : array-like of shape (n_samples,), default=None
            The group of each row. No group is in both the training and the test rows of a fold.
        **fit_params : dict
            Arguments for the estimator's `fit`. `sample_weight` also weights the scores, but
            `step__sample_weight` does not. An `eval_set` taken from `X` is refused.

        Returns
        -------
        SearchCV
            The fitted search itself.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> search = fw.SearchCV(Ridge(), {"alpha": [0.1, 10.0]}).fit(X, y)
        >>> print(f"{search.best_score_:.2f}")
        0.49
        """
        budget = Budget(arguments.read_time_budget(self.time_budget), bool(self.refit))
        X, y = read_data(X, y, task_of_model(self.estimator))
        scorings = read_scorings(self.scoring, self.estimator)
        deciding = deciding_metric(scorings, self.refit)
        if fit_params.get(WEIGHT) is not None:
            check_weights_are_requested(self.estimator, scorings)
        study = self._new_study(X, y, groups, fit_params.get(WEIGHT), scorings[deciding])
        session = session_of(study)
        for scoring in scorings.values():  # An unsuitable metric is refused before any fit.
            session.scoring.view(scoring)
        found = self._search(session, {k: v for k, v in fit_params.items() if k != WEIGHT}, budget)
        self._report_failures(found)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # An earlier fit may have set what this one does not.
        self.study_, self._deciding = study, deciding
        self._note_results(session, found, scorings)
        if self.return_train_score:
            self.cv_results_ |= self._train_scores(X, y, study.folds[: self.n_splits_], fit_params)
        self._choose(study, found.record)
        if self.verbose:
            print(study.searches[found.record.label])
            if getattr(self, "blend_", None) is not None:
                print(
                    "`predict` uses a blend of the trials. With blend=False it uses the best one."
                )
        return self

    def score(self, X: Table, y: Any, **params: Any) -> float:
        """Score the final model with the metric that decided the search.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The true target.
        **params : dict
            Arguments for the scorer, such as `sample_weight`.

        Returns
        -------
        float
            The score. Higher is better.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> search = fw.SearchCV(Ridge(), {"alpha": [0.1, 10.0]}).fit(X, y)
        >>> print(f"{search.score(X, y):.2f}")
        0.51
        """
        check_has_final_model(self, "score")
        check_is_fitted(self)
        scorer = self.scorer_[self._deciding] if self.multimetric_ else self.scorer_
        return scorer(self._final_model, X, y, **params)

    def _new_study(self, X: Table, y: Any, groups: Any, weights: Any, scoring: Any) -> Study:
        return Study(
            X,
            y,
            scoring=scoring,
            task=task_of_model(self.estimator),
            cv=5 if self.cv is None else self.cv,
            repeats=self.repeats,
            groups=groups,
            sample_weight=weights,
            holdout=None,
            path=self.path,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            progress=bool(self.verbose),
            vary_seeds=False,
            allow=AuditRules(terms=PYTHON_TERMS | _REMEDIES),
        )

    def _search(self, session: Session, fit_params: dict[str, Any], budget: Budget) -> Searched:
        """The estimator as given is not fitted: it may be slow, or have steps left open."""
        space = read_space(self.param_grid, self.param_distributions)
        n_iter = arguments.read_n_iter(self.n_iter)
        row_arguments.check_fit_params(session, fit_params)
        recipe = Recipe(self.estimator, fit_params=fit_params)
        request = Request(
            register_model(session, name_of(self.estimator), recipe), recipe, space, n_iter
        )
        has_own_folds = not (self.cv is None or is_whole(self.cv))
        keeps_all = has_own_folds or not self.blend or callable(self.refit)
        [found] = run_searches(session, [request], budget, keeps_all=keeps_all)
        return found

    def _report_failures(self, found: Searched) -> None:
        pairs = zip(found.settings, found.record.trials, strict=True)
        if failures := [(setting, trial.failure) for setting, trial in pairs if trial.failure]:
            first = f"The first, with {setting_text(failures[0][0])}, {failures[0][1]}"
            if self.error_score == "raise":
                raise FitError(f"A trial failed. {first}")
            counts = f"{len(failures):,} of {len(found.settings):,}"
            notice(f"{counts} trials failed, and do not rank. {first}", FailedTrialsWarning)

    def _note_results(self, session: Session, found: Searched, scorings: Mapping[str, Any]) -> None:
        finished = filter(None, session.registry().trials_of(found.record))
        repeats = session.scoring.repeats_of(*finished)
        views = {name: session.scoring.view(each, None, repeats) for name, each in scorings.items()}
        shown = np.nan if self.error_score == "raise" else self.error_score
        self.cv_results_ = cv_results(session, found, views, shown)
        self.n_splits_ = session.setup.folds_in(repeats)
        self.multimetric_ = list(scorings) != [ONLY_METRIC]
        scorers = {name: view.metric.scorer for name, view in views.items()}
        self.scorer_: Any = scorers if self.multimetric_ else scorers[ONLY_METRIC]

    def _train_scores(self, X: Table, y: Any, folds: Any, params: Any) -> dict[str, Any]:
        """A study keeps only predictions for test rows, so scikit-learn fits each trial again."""
        grids = [{k: [v] for k, v in each.items()} for each in self.cv_results_["params"]]
        options = {"cv": folds, "n_jobs": self.n_jobs, "error_score": self.error_score}
        plain = GridSearchCV(
            self.estimator,
            grids,
            scoring=self.scorer_,
            refit=False,
            return_train_score=True,
            **options,
        )
        results = plain.fit(X, y, **params).cv_results_
        return {
            name: each
            for name, each in results.items()
            if re.match(r"(split\d+|mean|std)_train_", name)
        }

    def _choose(self, study: Study, record: SweepRecord) -> None:
        """Put the best trial and the blend on the study's list, and fit them on all rows."""
        session, results = session_of(study), self.cv_results_
        index, means = self._best_index(record), results[f"mean_test_{self._deciding}"]
        session.store.names.pop(_BLEND, None)  # An earlier fit on the same path may have left one.
        bind(session.store, _BEST, record.trials[index].key)
        if self.multimetric_ and self.refit is False:
            return
        self.best_index_, self.best_params_ = index, results["params"][index]
        self.best_score_ = means[index]
        wants_blend = self.blend and self.refit and not callable(self.refit)
        has_blend = wants_blend and keep_blend(session, _BLEND, record)
        final = session.registry().get(_BLEND if has_blend else _BEST)
        view = session.scoring.view(repeats=session.scoring.repeats_of(final))
        self.expected_score_ = expected_score(session, view, record, final)
        if not self.refit:
            return
        start = perf_counter()
        best = self._final_model = study.fit(_BEST)
        self.best_estimator_ = best.estimators_[0] if isinstance(best, FinalModel) else best
        self.blend_ = None
        if has_blend:
            self.blend_ = self._final_model = study.fit(_BLEND)
        self.refit_time_ = perf_counter() - start

    def _best_index(self, record: SweepRecord) -> int:
        results = self.cv_results_
        ranks = results[f"rank_test_{self._deciding}"]
        index = self.refit(results) if callable(self.refit) else ranks.argmin()
        if not is_whole(index) or not 0 <= index < len(record.trials):
            raise FoldwiseError(f"refit gave {index!r}. It must give an index of cv_results_.")
        has_score = np.isfinite(results[f"mean_test_{self._deciding}"][index])
        if not (has_score and record.trials[index].is_finished):
            raise FoldwiseError(
                f"Trial {index} was chosen, but it failed, was dropped or has no score by this "
                "metric. Check the scoring, and let any refit function skip means that are NaN."
            )
        return int(index)

    def __getstate__(self) -> dict[str, Any]:
        """A study holds an open database and the training rows, and stays out of a pickle."""
        state = dict(super().__getstate__())
        return state | {"study_": None} if "study_" in state else state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        with suppress(AttributeError, TypeError):  # A model need not derive from BaseEstimator.
            inner = copy.deepcopy(get_tags(self.estimator))
            tags.estimator_type, tags.input_tags = inner.estimator_type, inner.input_tags
            tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
            tags.target_tags.positive_only = inner.target_tags.positive_only
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        tags.non_deterministic = self.time_budget is not None
        return tags
