"""The public verbs. Each checks its arguments and hands the work on."""

import os
import sys
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from foldwise.analyses import compare as comparing
from foldwise.analyses.audit.compute import audit
from foldwise.analyses.audit.result import Audit
from foldwise.analyses.comparison import Comparison
from foldwise.analyses.holdout.looks import Holdout
from foldwise.analyses.leaderboard.compute import leaderboard
from foldwise.analyses.leaderboard.result import Leaderboard
from foldwise.analyses.outliers import Outliers, outliers
from foldwise.analyses.overview import fold_times, overview
from foldwise.analyses.predictions import predictions_table
from foldwise.analyses.search import run as searching
from foldwise.analyses.search.compute import search_of
from foldwise.analyses.search.result import Search
from foldwise.analyses.stored import Stored
from foldwise.analyses.sweep import run as sweeping
from foldwise.analyses.sweep.compute import sweep_of
from foldwise.analyses.sweep.result import Sweep
from foldwise.analyses.sweep.thresholds import thresholds
from foldwise.data.errors import FoldwiseError, unknown
from foldwise.data.folds import Split
from foldwise.data.new_setup import SetupOptions
from foldwise.data.rows import Array
from foldwise.data.table import as_table, take_rows
from foldwise.engine import adding, arguments, blending, row_arguments
from foldwise.engine import names as naming
from foldwise.engine.audit import AuditRules
from foldwise.engine.masks import Ignore
from foldwise.engine.opening import open_session, start_session
from foldwise.engine.recipes import fit_on_all_rows
from foldwise.engine.runner import FitOptions
from foldwise.engine.search.budget import Budget
from foldwise.engine.session import Session
from foldwise.engine.verdicts import Verdicts
from foldwise.fitting import Recipe, task_of_model

PathLike = str | os.PathLike[str]


class Study:
    """Fit several models on the same cross-validation folds, and compare them.

    Each model that you add under a name is a candidate. The study keeps its out-of-fold
    predictions, so comparisons, other metrics and blends need no new fit. A new study sets a
    holdout aside and checks the table for leaks; see `holdout` and `audit`.

    Parameters
    ----------
    X : DataFrame, ndarray or sparse matrix of shape (n_samples, n_features)
        The features, from pandas, polars, NumPy or SciPy. The study makes a copy. Other arguments
        match its rows by position, and a mask has one boolean for each of its rows.
    y : array-like of shape (n_samples,)
        The target. It must be one column, with at most 1,000 classes.
    scoring : str or callable, default=None
        A scikit-learn scorer, its name, or one of scikit-learn's metric functions. Wrap other
        functions in `make_scorer`. The names "mae", "mse", "rmse", "auc" and "log_loss" work too,
        and "cost:fp=1,fn=5" sets the costs of a false positive and a false negative. None means
        "r2" for regression and "neg_log_loss" for classification.
    task : "regression" or "classification", default=None
        None infers the task from `scoring` or `y`. A target of 3 to 20 distinct whole numbers needs
        it, unless the scorer suits only one task.
    cv : int, splitter or iterable of (train, test) pairs, default=5
        The number of folds, or your own folds. Pairs hold positions in `X`. Folds that put a row or
        a group on both sides are refused.
    repeats : int, default=10
        How often to repeat the cross-validation, up to 1,000 times and 20,000 folds in all. Repeat
        `i` is `KFold(cv, shuffle=True, random_state=1000 * random_state + i)`, stratified for
        classification. Your own folds, and folds that follow `time`, are used once.
    groups : array-like of shape (n_samples,), default=None
        The group of each row, such as a patient. The folds and the holdout keep each group
        together, unless they follow `time`.
    time : array-like of shape (n_samples,), default=None
        The date or number, not text, that orders the rows. Each fold then trains on the past and
        tests on what follows, and the holdout is the latest rows.
    gap : str, Timedelta or float, default=None
        The time to leave out between the training rows and the test rows. Give a text such as "7D"
        or "3 months" if `time` holds dates, and a number if it holds numbers.
    window : str, Timedelta or float, default=None
        Train only on this length of time before the gap. It is written like `gap`.
    new_rows : "later" or "groups", default=None
        With both `groups` and `time`, whether you will predict later rows or new groups. It is
        required then, unless you give your own folds, a `gap` or a `window`.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for the fits, the scores and the intervals. A model that cannot take them is
        refused.
    holdout : float, array-like of bool or None, default=0.2
        The share of the rows to set aside, a mask of those rows, or None for no holdout.
    path : str or path-like, default=None
        The file that stores the study, on a local disk. None keeps it in memory. Each fold is
        stored when it finishes, so a script that runs again does only the missing fits. You can
        reopen a study with another metric, more repeats or other columns in `X`, but not with
        another target, groups, time, weights, holdout or folds.
    n_jobs : int, default=-1
        The largest number of cores to use. -1 means all.
    random_state : int, RandomState instance or None, default=0
        The seed for the folds, the holdout and any model that has no seed of its own.
    progress : bool, default=None
        Whether to show a progress bar. None shows one in a terminal or a notebook.
    positive : int, str or bool, default=None
        The positive class, if there are two. None means 1 if that is a label, and otherwise the
        last label in sorted order.
    shortcuts : bool, default=True
        Whether to save time by sharing work between fits, such as one fit for several numbers of
        trees. False fits every candidate separately.
    vary_seeds : bool, default=None
        Whether each fold fits with its own seed, derived from the model's `random_state` and the
        fold, so that the effect of the seed averages out. False gives the scores of
        `cross_val_score`. None means True, except in a study that foldwise 0.1.0 started. `fit` and
        `holdout.look` always use the model's own seed.
    allow : list, default=()
        The columns whose findings in the `audit` do no harm, so that they cause no warning. Use
        "duplicates" for duplicate rows. A copy of the target cannot be allowed.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
    >>> study.leaderboard().choice
    'tuned'
    """

    # So that a typing error such as `study.basline = ...` raises.
    __slots__ = ("__weakref__", "_session")

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        scoring: Any = None,
        task: str | None = None,
        cv: Any = 5,
        repeats: int = 10,
        groups: Any = None,
        time: Any = None,
        gap: Any = None,
        window: Any = None,
        new_rows: Literal["later", "groups"] | None = None,
        sample_weight: Any = None,
        holdout: Any = 0.2,
        path: PathLike | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        progress: bool | None = None,
        positive: Any = None,
        shortcuts: bool = True,
        vary_seeds: bool | None = None,
        allow: Any = (),
    ) -> None:
        X = as_table(X)
        self._session = start_session(
            take_rows(X, np.arange(X.shape[0])),  # A copy, which the user's later edits spare.
            y,
            path=None if path is None else arguments.read_path(path),
            scoring=scoring,
            random_state=random_state,
            setup_options=SetupOptions(
                task=task,
                positive=positive,
                cv=cv,
                repeats=repeats,
                groups=groups,
                time=time,
                gap=gap,
                window=window,
                new_rows=new_rows,
                sample_weight=sample_weight,
                holdout=holdout,
            ),
            fit_options=FitOptions(arguments.read_n_jobs(n_jobs), shortcuts, progress, vary_seeds),
            audit_rules=AuditRules.of(allow),
        )
        if progress is not False and (lines := fold_times(self._session.setup)):
            print(*lines, sep="\n", file=sys.stderr)

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Read a stored study without its data or models.

        Everything that needs neither a fit nor the features works. For the rest, make the `Study`
        again with its data and the same `path`, and `add` the candidates again.

        Parameters
        ----------
        path : str or path-like
            The study's file. It holds no pickles, so opening it runs no stored code.

        Returns
        -------
        Study
            The stored study.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> fw.Study(X, y, repeats=1, path="saved.study").add("ridge", Ridge()).close()
        >>> with fw.Study.open("saved.study") as study:
        ...     print(study.names)
        ['ridge']
        """
        study = cls.__new__(cls)
        study._session = open_session(arguments.read_path(path))
        return study

    def close(self) -> None:
        """Release the study's file. Everything is already stored.

        A `with` block calls this when it ends.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1, path="diabetes.study").add("ridge", Ridge())
        >>> study.close()
        """
        self._session.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "\n  ".join(overview(self._session))

    # What it holds

    @property
    def folds(self) -> Sequence[Split]:
        """The `(train, test)` pairs, repeat by repeat, as positions in your `X`."""
        setup = self._session.setup
        return replace(setup.folds, positions=setup.positions)

    @property
    def names(self) -> list[str]:
        """The names of the candidates."""
        return list(self._session.store.names)

    @property
    def sweeps(self) -> Mapping[str, Sweep]:
        """Each `Sweep` by its name, with the `scoring` and `ignore` of its latest call."""
        return Stored(self._session, sweep_of, of_searches=False)

    @property
    def searches(self) -> Mapping[str, Search]:
        """Each `Search` by its name."""
        return Stored(self._session, search_of, of_searches=True)

    @property
    def baseline(self) -> str | None:
        """The name of the candidate that the others are compared with.

        It is the first candidate added, until you assign another name.
        """
        return self._session.registry().baseline_name

    @baseline.setter
    def baseline(self, name: str) -> None:
        if name not in self.names:
            raise unknown("candidate", name, self.names)
        self._session.store.settings["baseline"] = name

    @property
    def holdout(self) -> Holdout:
        """The `Holdout`, which scores candidates on the rows that were set aside."""
        return Holdout(self._session)

    @property
    def task(self) -> str:
        """Either "regression" or "classification"."""
        return self._session.setup.rows.task

    @property
    def classes(self) -> Array | None:
        """The class labels, in the order of the columns of `predictions`; None for regression.

        They are sorted, or in the order of an ordered Categorical.
        """
        return self._session.setup.classes

    @property
    def scoring(self) -> str:
        """The name of the study's metric."""
        return self._session.scoring.metric.name

    @property
    def notes(self) -> MutableMapping[str, Any]:
        """Your own notes, which are stored with the study: a mapping of text to JSON values."""
        return self._session.store.notes

    # Candidates

    def add(
        self,
        name: str,
        model: Any,
        *,
        features: Any = None,
        fit_rows: Any = None,
        fit_params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Fit a model on every fold, and add it as a candidate.

        Folds that the study already has for this model are not fitted again. A booster with
        `early_stopping_rounds` stops on rows that are taken from each training fold.

        Parameters
        ----------
        name : str
            The candidate's name. Another model under a used name replaces the old one, and both
            count as tried.
        model : estimator
            Any object with `fit` and `predict`.
        features : list or callable, default=None
            The columns to use, or a function that takes the table and returns a new one. The
            function is applied to new rows too. It must work row by row, which is checked on a
            sample, and it is refused if it can read `y`. Put anything that learns from other rows
            or from the target in a pipeline. Values that you computed from `y` beforehand leak into
            the holdout too, and `audit` finds only some of them.
        fit_rows : array-like of bool of shape (n_samples,), default=None
            A mask of the rows to train on. The test rows stay the same. A mask from `outliers` is
            refused; use `Trimmed` instead.
        fit_params : dict, default=None
            Arguments for the model's `fit`. Those with one value per row are split by fold. An
            `eval_set` is refused if it holds rows of the study, holdout included, or skips a
            pipeline's transformers. So is an offset such as `base_margin`, because `predict` would
            not receive it.

        Returns
        -------
        Study
            The study itself, so that calls can be chained.

        Raises
        ------
        FitError
            If the model raises an error or predicts NaN.
        FoldwiseError
            If the model would see a copy of the target, or its predictions would take more than 2
            GB.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.add("two columns", Ridge(), features=["bmi", "bp"]).names
        ['ridge', 'two columns']
        """
        arguments.check_name(name)
        row_arguments.check_fit_params(self._session, fit_params)
        fit_rows = fit_rows.mask if isinstance(fit_rows, Outliers) else fit_rows
        mask = row_arguments.read_fit_rows(self._session, fit_rows)
        adding.add_model(self._session, name, Recipe(model, features, mask, fit_params))
        return self

    def check(self, model: Any) -> None:
        """Raise the error with which `add` would refuse a model, without fitting it.

        Parameters
        ----------
        model : estimator
            The model to check. Errors that appear only during a fit are not found.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> fw.Study(X, y).check(Ridge())
        """
        adding.check_recipe(self._session, Recipe(model))

    def add_predictions(self, name: str, predictions: Iterable[Any]) -> Self:
        """Add a candidate from predictions that you made elsewhere on `folds`.

        It has no model, so it cannot be swept, evaluated on the holdout or fitted.

        Parameters
        ----------
        name : str
            The candidate's name.
        predictions : iterable of array-like
            One array for the test rows of each of `folds`: values, labels, or probabilities with a
            column for each of `classes`. If `classes` is not in sorted order, give probabilities as
            DataFrames with the classes as column names.

        Returns
        -------
        Study
            The study itself, so that calls can be chained.

        Examples
        --------
        >>> import foldwise as fw
        >>> X, y, _, _ = fw.datasets.noisy_sine()
        >>> study = fw.Study(X, y, repeats=1)
        >>> means = [[y[train].mean()] * len(test) for train, test in study.folds]
        >>> study.add_predictions("mean", means).names
        ['mean']
        """
        arguments.check_name(name)
        adding.add_predictions(self._session, name, predictions)
        return self

    def keep(self, name: str, sweep: Sweep | Search | str, values: Any = None) -> Self:
        """Make a candidate from the result of a sweep or a search, with no new fit.

        Parameters
        ----------
        name : str
            The new candidate's name.
        sweep : Sweep, Search or str
            A result of `sweep`, `search` or `thresholds`, or its name.
        values : str, float or list, default=None
            What to keep.

            - Of a sweep: the average of the models on its "plateau" (the default), of "all" or of a
              list of values; or the "best" one alone. Classifiers need `predict_proba` to be
              averaged.
            - Of a search: a "blend" of its trials with learned weights (the default), or the "best"
              trial. Classifiers without `predict_proba` get the best trial.
            - Of thresholds: the "best" (the default), the mean of the "plateau", or any number.

        Returns
        -------
        Study
            The study itself, so that calls can be chained.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> sweep = study.sweep("ridge", alpha=[0.1, 1.0, 10.0])
        >>> study.keep("tuned", sweep, values="best").fit("tuned")
        Ridge(alpha=0.1, random_state=0)
        """
        arguments.check_name(name)
        if not isinstance(sweep, Sweep | Search):
            sweep = self.searches[sweep] if sweep in self.searches else self.sweeps[sweep]
        if isinstance(sweep, Search):
            searching.keep(self._session, name, sweep.record, "blend" if values is None else values)
        else:
            sweeping.keep(self._session, name, sweep, values)
        return self

    def blend(self, name: str, members: Iterable[str] | None = None, weights: Any = None) -> Self:
        """Make a candidate that averages the predictions of others, with no new fit.

        Classifiers average their probabilities, so they need `predict_proba`.

        Parameters
        ----------
        name : str
            The new candidate's name.
        members : list of str, default=None
            The candidates to average. It is required unless `weights="learned"`, where None means
            all candidates and all trials of sweeps and searches.
        weights : list, dict or "learned", default=None
            One weight per member, in order or by name. They are scaled to add up to 1, and None
            makes them equal. "learned" chooses up to eight members and their weights by the study's
            metric. Each fold is then scored with weights that were learned on its training rows.

        Returns
        -------
        Study
            The study itself, so that calls can be chained.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.blend("mix", ["ridge", "tuned"], weights=[1, 3]).names
        ['ridge', 'tuned', 'mix']
        """
        arguments.check_name(name)
        blending.blend(self._session, name, members, weights)
        return self

    def weights(self, name: str) -> dict[str, float]:
        """Get the members of a blend and their weights.

        Parameters
        ----------
        name : str
            The candidate's name.

        Returns
        -------
        dict of str to float
            The weight of each member, by name. A single model gives itself with weight 1.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.blend("mix", ["ridge", "tuned"], weights=[1, 3]).weights("mix")["tuned"]
        0.75
        """
        listed = self._session.registry()
        return listed.weights_of(listed.get(name)) or {name: 1.0}

    def remove(self, name: str) -> None:
        """Remove a candidate, a sweep or a search from the study's lists.

        It still counts as tried, and its predictions stay until you call `free`.

        Parameters
        ----------
        name : str
            The name of the candidate, sweep or search.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.remove("tuned")
        >>> study.names
        ['ridge']
        """
        naming.remove(self._session.store, name)

    def free(self, what: Literal["unused", "sweeps", "all"] = "unused") -> None:
        """Delete stored predictions to save space.

        The candidates still count as tried, and later intervals can be a little wider. To get
        predictions back, repeat the call that made them.

        Parameters
        ----------
        what : "unused", "sweeps" or "all", default="unused"
            "unused" deletes those of candidates that were replaced or removed. "sweeps" also
            deletes those of the trials of sweeps and searches that have no name of their own. "all"
            deletes all but those from `add_predictions` and their blends.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.remove("tuned")
        >>> study.free()
        """
        naming.free(self._session.store, what)

    def sources(self, name: str) -> list[str]:
        """List the candidates to add again after a restart, before this one can be fitted.

        A study's file holds predictions, but no models.

        Parameters
        ----------
        name : str
            The candidate's name.

        Returns
        -------
        list of str
            The names of the candidates that it was made from, or its own name.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> sorted(study.blend("mix", ["ridge", "tuned"]).sources("mix"))
        ['ridge', 'tuned']
        """
        listed = self._session.registry()
        return list(dict.fromkeys(each.label for each in listed.sources(listed.subject(name))))

    def fit(self, name: str) -> Any:
        """Train a candidate on all rows, including the holdout.

        If the study has a `window`, only the latest window of rows is used.

        Parameters
        ----------
        name : str
            The candidate's name.

        Returns
        -------
        estimator
            A fitted estimator that predicts from a table like `X`. Save it with cloudpickle. If
            foldwise must wrap your model, for example to apply `features` or to average a blend,
            the fitted models are in its `estimators_`.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.fit("ridge").predict(X[:2]).round()
        array([183.,  91.])
        """
        return fit_on_all_rows(self._session, name)

    # Searches and sweeps

    def search(
        self,
        name: str,
        space: Any = None,
        *,
        n_iter: int | None = None,
        time_budget: float | None = None,
        scoring: Any = None,
        ignore: Any = None,
    ) -> Search:
        """Try many settings of a candidate's parameters, and drop the poor ones early.

        Every trial counts as a candidate tried. Use `keep` to make a candidate from the result. The
        predictions may take up to 8 GB in memory, or 100 GB with a `path`.

        Parameters
        ----------
        name : str
            The candidate whose parameters are searched. The trials are compared with it.
        space : dict or list of dicts, default=None
            A list of values or a SciPy distribution for each parameter name, as in
            `RandomizedSearchCV`. None uses built-in ranges, which exist for boosters, forests,
            penalised linear models, SVMs and nearest neighbours.
        n_iter : int, default=None
            The number of settings to try, up to 10,000. Without it or a time budget, a grid of
            lists is tried whole, and otherwise 24 or 32 settings are drawn. A setting can give
            several trials, where one fit serves several numbers of trees or ridge penalties.
        time_budget : float, default=None
            The number of seconds to search for. It stops sooner if more settings could not help,
            and can run over by a few fits. It is an error if no trial finishes in time.
        scoring : str or callable, default=None
            The metric, as in `Study`. None means the study's metric.
        ignore : float, Outliers or array-like of bool, default=None
            Rows to leave out of the scores, but not out of training. A share from 0 to 0.5 leaves
            out the rows that the scored models all predict worst, and an `Outliers` stands for its
            share. A mask leaves out the rows that it marks, and should not come from a model's
            errors.

        Returns
        -------
        Search
            Every trial, and the best one compared with the candidate.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> search = study.search("ridge", {"alpha": [0.1, 10.0]})
        >>> search.best
        {'alpha': 0.1}
        """
        budget = Budget(arguments.read_time_budget(time_budget))
        n_iter, ignore = arguments.read_n_iter(n_iter), self._ignore(ignore)
        return searching.search(self._session, name, space, n_iter, budget, scoring, ignore)

    def sweep(
        self,
        name: str,
        *parameters: Mapping[str, Iterable[Any]],
        scoring: Any = None,
        ignore: Any = None,
        race: bool = False,
        **parameter_values: Iterable[Any],
    ) -> Sweep:
        """Try every value of one or two parameters of a candidate.

        Every value counts as a candidate tried. A sweep may have up to 10,000 values or
        combinations, whose predictions may take 8 GB in memory, or 100 GB with a `path`. For more
        than two parameters, use `search`.

        Parameters
        ----------
        name : str
            The candidate whose parameters are changed. The values are compared with it.
        *parameters : dict
            The values by parameter name. Use a dict if a parameter has the same name as an argument
            of this method, such as `scoring`.
        scoring : str or callable, default=None
            The metric, as in `Study`. None means the study's metric.
        ignore : float, Outliers or array-like of bool, default=None
            Rows to leave out of the scores, but not out of training. A share from 0 to 0.5 leaves
            out the rows that the scored models all predict worst, and an `Outliers` stands for its
            share. A mask leaves out the rows that it marks, and should not come from a model's
            errors.
        race : bool, default=False
            Whether to stop fitting clearly worse values before the last repeat. It has no effect on
            a sweep of seeds.
        **parameter_values : iterable
            The values of each parameter. Nested parameters have scikit-learn's names, such as
            `ridge__alpha`.

        Returns
        -------
        Sweep
            Each value compared with the candidate. Pass it to `keep` to make a candidate.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> sweep = study.sweep("ridge", alpha=[0.1, 1.0, 10.0])
        >>> sweep.best
        {'alpha': 0.1}
        """
        given = arguments.merge_parameters(*parameters, parameter_values)
        return sweeping.sweep(self._session, name, given, scoring, self._ignore(ignore), race)

    def ablate(self, name: str, columns: Any, *, scoring: Any = None, ignore: Any = None) -> Sweep:
        """Find out which columns a candidate needs, by fitting it without each in turn.

        Parameters
        ----------
        name : str
            The candidate's name.
        columns : list or dict
            The columns to leave out one at a time, or a dict that maps a name to the columns to
            leave out together. They are the columns that the model sees, after `features`.
        scoring : str or callable, default=None
            The metric, as in `Study`. None means the study's metric.
        ignore : float, Outliers or array-like of bool, default=None
            Rows to leave out of the scores, but not out of training. A share from 0 to 0.5 leaves
            out the rows that the scored models all predict worst, and an `Outliers` stands for its
            share. A mask leaves out the rows that it marks, and should not come from a model's
            errors.

        Returns
        -------
        Sweep
            A sweep whose parameter is `without`. The verdict "worse" means that the model needs
            those columns.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.ablate("ridge", ["age", "bmi"]).to_frame()[["without", "verdict"]]
          without    verdict
        0     age  undecided
        1     bmi      worse
        """
        return sweeping.ablate(self._session, name, columns, scoring, self._ignore(ignore))

    def thresholds(self, name: str, *, scoring: Any = None) -> Sweep:
        """Try about 40 decision thresholds for a binary classifier, with no new fit.

        A threshold applies to the probability of the positive class, or to `decision_function` if
        the model has no probabilities. Every threshold counts as a candidate tried.

        Parameters
        ----------
        name : str
            The candidate's name.
        scoring : str or callable, default=None
            A metric of the predicted labels, such as "f1" or "cost:fp=1,fn=5". None means the
            study's metric. If a threshold has no effect on that one, as with log loss or AUC,
            balanced accuracy is used, with a warning.

        Returns
        -------
        Sweep
            A sweep of the threshold. `keep` makes a candidate that predicts with the best one.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import make_classification
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = make_classification(300, weights=[0.8], class_sep=0.5, random_state=0)
        >>> study = fw.Study(X, y, repeats=1).add("model", LogisticRegression())
        >>> study.thresholds("model", scoring="cost:fp=1,fn=5").best["threshold"] < 0.5
        True
        """
        return thresholds(self._session, name, scoring)

    # Results from stored predictions

    def scores(self, name: str, *, scoring: Any = None, ignore: Any = None) -> Array:
        """Get a candidate's score on each fold, like `cross_val_score`.

        Parameters
        ----------
        name : str
            The candidate's name.
        scoring : str or callable, default=None
            The metric, as in `Study`. None means the study's metric.
        ignore : float, Outliers or array-like of bool, default=None
            Rows to leave out of the scores, but not out of training. A share from 0 to 0.5 leaves
            out the rows that the scored models all predict worst, and an `Outliers` stands for its
            share. A mask leaves out the rows that it marks, and should not come from a model's
            errors.

        Returns
        -------
        ndarray
            One score per fold; higher is better. If a fold is too small for the metric, the folds
            of each repeat are scored together, and there is one score per repeat.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.scores("ridge").round(2)
        array([0.5 , 0.48, 0.39, 0.42, 0.35])
        """
        listed = self._session.registry()
        candidate = listed.get(name)
        verdicts = Verdicts(self._session, listed, [candidate], scoring, self._ignore(ignore))
        return verdicts.view.scores(candidate)

    def predictions(self, name: str) -> pd.Series | pd.DataFrame:
        """Get a candidate's out-of-fold predictions, averaged over the repeats.

        Parameters
        ----------
        name : str
            The candidate's name.

        Returns
        -------
        Series or DataFrame
            The predictions, with the index of your data. For classification there is one column per
            class, with its probability or, if the model has none, the share of repeats that
            predicted it. Rows that no fold tests, such as the holdout, are NaN.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.predictions("ridge").dropna().head(2).round().tolist()
        [183.0, 164.0]
        """
        return predictions_table(self._session, self._session.registry().get(name))

    def compare(
        self,
        challenger: str,
        baseline: str | None = None,
        *,
        margin: float | None = None,
        scoring: Any = None,
        ignore: Any = None,
    ) -> Comparison:
        """Find out whether one candidate is better than another, with no new fit.

        The interval is adjusted for all the candidates that the study has tried, because one of
        many can win by chance. It is not adjusted for trying several metrics.

        Parameters
        ----------
        challenger : str
            The name of the candidate that may be better.
        baseline : str, default=None
            The name of the candidate to compare with. None means the study's baseline.
        margin : float, default=None
            The largest difference in score that does not matter to you. An interval within it gives
            the verdict "equivalent".
        scoring : str or callable, default=None
            The metric, as in `Study`. None means the study's metric.
        ignore : float, Outliers or array-like of bool, default=None
            Rows to leave out of the scores, but not out of training. A share from 0 to 0.5 leaves
            out the rows that the scored models all predict worst, and an `Outliers` stands for its
            share. A mask leaves out the rows that it marks, and should not come from a model's
            errors.

        Returns
        -------
        Comparison
            The difference in score, its interval, the verdict and the candidate to use.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.compare("tuned", "ridge").verdict
        'better'
        """
        margin, ignore = arguments.read_margin(margin), self._ignore(ignore)
        return comparing.compare(self._session, challenger, baseline, margin, scoring, ignore)

    def leaderboard(
        self,
        baseline: str | None = None,
        *,
        margin: float | None = None,
        scoring: Any = None,
        ignore: Any = None,
    ) -> Leaderboard:
        """Rank all candidates, compare each with the baseline, and choose one to use.

        Parameters
        ----------
        baseline : str, default=None
            The name of the candidate to compare with. None means the study's baseline.
        margin : float, default=None
            The largest difference in score that does not matter to you. An interval within it gives
            the verdict "equivalent".
        scoring : str, callable or list, default=None
            The metric, as in `Study`. None means the study's metric. With a list, the first one
            decides and the others get a column each.
        ignore : float, Outliers or array-like of bool, default=None
            Rows to leave out of the scores, but not out of training. A share from 0 to 0.5 leaves
            out the rows that the scored models all predict worst, and an `Outliers` stands for its
            share. A mask leaves out the rows that it marks, and should not come from a model's
            errors.

        Returns
        -------
        Leaderboard
            The candidates from best to worst. A sweep or a search is one row.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.leaderboard(scoring=["mae", "r2"]).choice
        'tuned'
        """
        margin, ignore = arguments.read_margin(margin), self._ignore(ignore)
        return leaderboard(
            self._session, baseline, margin, arguments.read_scorings(scoring), ignore
        )

    def outliers(
        self, *names: str, fraction: float | None = None, threshold: float | None = None
    ) -> Outliers:
        """Find the rows with the worst out-of-fold predictions.

        A row's loss is its absolute residual or, for classification, its log loss.

        Parameters
        ----------
        *names : str
            The candidates; by default the baseline. With several, a row's loss is the smallest
            among them, so a row is an outlier only if all of them predict it badly.
        fraction : float, default=None
            The share of the rows to mark, from 0 to 0.5. None means 0.02.
        threshold : float, default=None
            Mark the rows whose loss is above this, in place of a `fraction`. It is refused if it
            would mark more than half of the rows.

        Returns
        -------
        Outliers
            The marked rows. Holdout rows are never among them.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> len(study.outliers("ridge", fraction=0.05))
        18
        """
        return outliers(self._session, names, fraction, threshold)

    def audit(self, X_new: Any = None) -> Audit:
        """Check the table for leaks and, if you give new rows, for drift.

        It never reads the holdout's targets. It can miss a leak that is spread over several
        columns.

        Parameters
        ----------
        X_new : DataFrame, ndarray or sparse matrix, default=None
            The rows that you want to predict, with the columns of `X`. Each column is tested for
            drift, and a small random forest tries to tell these rows from the study's.

        Returns
        -------
        Audit
            The findings, each with its evidence and what to do about it.

        Examples
        --------
        >>> import foldwise as fw
        >>> X, y, _, _ = fw.datasets.noisy_sine()
        >>> fw.Study(X, y).audit()
        The audit found no leak.
        """
        return audit(self._session, X_new)

    def report(self, path: PathLike, *, scoring: Any = None) -> Path:
        """Write the study's results to one HTML file that works offline.

        It fits nothing, and makes no new evaluation on the holdout.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        scoring : str, callable or list, default=None
            The metric that decides; None means the study's metric. The usual metrics for the task
            are shown too. With a list, the first decides and only the listed ones are shown.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.report("report.html").name
        'report.html'
        """
        from foldwise.report import write_report

        return write_report(self._session, arguments.read_path(path), scoring)

    def _ignore(self, ignore: Any) -> Ignore:
        share_or_mask = ignore.fraction if isinstance(ignore, Outliers) else ignore
        return row_arguments.read_ignore(self._session, share_or_mask)


def compare(
    challenger: Any,
    baseline: Any,
    X: Any,
    y: Any,
    *,
    margin: float | None = None,
    **study_options: Any,
) -> Comparison:
    """Find out by cross-validation whether one model is better than another.

    For more than two models, use a `Study`, which adjusts for all the models that you try.

    Parameters
    ----------
    challenger : estimator
        The model that may be better: any object with `fit` and `predict`.
    baseline : estimator
        The model to compare it with. Both must be regressors, or both classifiers.
    X : DataFrame, ndarray or sparse matrix of shape (n_samples, n_features)
        The features.
    y : array-like of shape (n_samples,)
        The target.
    margin : float, default=None
        The largest difference in score that does not matter to you. An interval within it gives the
        verdict "equivalent".
    **study_options : dict
        Any options of `Study`, such as `scoring`, `cv`, `repeats` or `groups`. Unless you ask for
        it, there is no holdout and nothing is stored.

    Returns
    -------
    Comparison
        The result, in which the models are named "challenger" and "baseline".

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> result = fw.compare(Ridge(alpha=0.1), Ridge(alpha=1.0), X, y, repeats=2)
    >>> result.verdict, result.choice
    ('better', 'challenger')
    """
    arguments.read_margin(margin)
    tasks = {task_of_model(challenger), task_of_model(baseline)} - {None}
    if len(tasks) > 1:
        raise FoldwiseError("One model is a classifier and the other a regressor. Give two alike.")
    task = study_options.pop("task", None) or next(iter(tasks), None)
    study_options.setdefault("holdout", None)
    with Study(X, y, task=task, **study_options) as study:
        study.check(challenger)  # A fault in the second model should not wait for the first.
        study.add("baseline", baseline).add("challenger", challenger)
        return study.compare("challenger", "baseline", margin=margin)


def session_of(study: Study) -> Session:
    """For the command line, which keeps records of its own in a study."""
    return study._session
