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
from foldwise.engine import adding, arguments, blending, registry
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
    """Candidates fitted on the same folds, and all that follows from their predictions.

    Parameters
    ----------
    X, y : pandas, polars, NumPy or SciPy sparse. Rows match by position.
    scoring : A scikit-learn scorer or its name. Default: "r2", or "neg_log_loss" for classes.
    task : "regression" or "classification", where neither the scorer nor `y` settles it.
    cv, repeats : The numbers of folds and of shuffles; or, as `cv`, a splitter or a list of pairs.
    groups : A group never spans training and test rows.
    time : Dates or numbers. Folds then run forward, and the holdout is the latest rows.
    gap, window : The time between training and test rows, and the length of a sliding training
        window: such as "7D" or "3 months" for dates, and otherwise a number.
    new_rows : With both `groups` and `time`, whether new rows will be "later" or new "groups".
    sample_weight : Reaches the fit, the score and the interval.
    holdout : The share of rows to set aside, a boolean mask, or None.
    path : The file that keeps the study. None keeps it in memory.
    n_jobs : The largest number of cores to use.
    random_state : Seeds the folds, the holdout and any model that has no seed of its own.
    progress : None shows a bar on a terminal or in a notebook.
    positive : The positive one of two classes. Default: 1 if it is a label, else the last.
    shortcuts : False fits every candidate plainly. The predictions are the same.
    vary_seeds : Whether each fold fits with its own seed. False gives `cross_val_score`'s scores.
        Default: True, except in a stored study that foldwise 0.1.0 started.
    allow : Columns whose findings in the `audit` you accept, and "duplicates" for duplicate rows.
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
        """Read a stored study without its data or models, for everything that needs no fit."""
        study = cls.__new__(cls)
        study._session = open_session(arguments.read_path(path))
        return study

    def close(self) -> None:
        """Release the study's file. Everything is already stored. A `with` block calls this."""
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
        """The `(train, test)` pairs, repeat by repeat, as positions in the user's `X`."""
        setup = self._session.setup
        return replace(setup.folds, positions=setup.positions)

    @property
    def names(self) -> list[str]:
        return list(self._session.store.names)

    @property
    def sweeps(self) -> Mapping[str, Sweep]:
        """Each sweep by its name, under the metric and mask that it was last asked with."""
        return Stored(self._session, sweep_of, of_searches=False)

    @property
    def searches(self) -> Mapping[str, Search]:
        """Each search by its name."""
        return Stored(self._session, search_of, of_searches=True)

    @property
    def baseline(self) -> str | None:
        """The first candidate added, until it is set."""
        return self._session.registry().baseline_name

    @baseline.setter
    def baseline(self, name: str) -> None:
        if name not in self.names:
            raise unknown("candidate", name, self.names)
        self._session.store.settings["baseline"] = name

    @property
    def holdout(self) -> Holdout:
        return Holdout(self._session)

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    @property
    def classes(self) -> Array | None:
        """The labels, in the order of the columns of `predictions`. None for regression."""
        return self._session.setup.classes

    @property
    def scoring(self) -> str:
        return self._session.scoring.metric.name

    @property
    def notes(self) -> MutableMapping[str, Any]:
        """Whatever the user wants kept with the study: text keys, JSON values."""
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
        """Fit any object with `fit` and `predict` on every fold that it is not yet fitted on.

        `features` is a list of columns, or a function of the table that works row by row.
        `fit_rows` is a mask of the rows to train on. Row-length `fit_params` are cut by fold.
        """
        arguments.check_name(name)
        arguments.check_fit_params(self._session, fit_params)
        fit_rows = fit_rows.mask if isinstance(fit_rows, Outliers) else fit_rows
        mask = arguments.read_fit_rows(self._session, fit_rows)
        adding.add_model(self._session, name, Recipe(model, features, mask, fit_params))
        return self

    def check(self, model: Any) -> None:
        """Refuse a model that `add` would refuse, without fitting it."""
        adding.check_recipe(self._session, Recipe(model))

    def add_predictions(self, name: str, predictions: Iterable[Any]) -> Self:
        """Add a candidate that was fitted elsewhere on `folds`: one array for each fold."""
        arguments.check_name(name)
        adding.add_predictions(self._session, name, predictions)
        return self

    def keep(self, name: str, sweep: Sweep | Search | str, values: Any = None) -> Self:
        """Make a candidate of a sweep or a search.

        Of a sweep: the average of its "plateau" (the default), "all" or a list, or its "best".
        Of a search: a learned "blend" of its trials (the default), or its "best".
        Of thresholds: the "best" (the default), the middle of the "plateau", or any number.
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
        """Make a candidate that averages others. Classifiers average their probabilities.

        `weights` are equal by default. "learned" chooses them from the stored predictions, among
        all candidates and trials if no members are listed.
        """
        arguments.check_name(name)
        blending.blend(self._session, name, members, weights)
        return self

    def weights(self, name: str) -> dict[str, float]:
        """A blend's members by name, each with its weight. A single model gives itself."""
        listed = self._session.registry()
        return listed.weights_of(listed.get(name)) or {name: 1.0}

    def remove(self, name: str) -> None:
        """Take a candidate, a sweep or a search off the list. It still counts as tried."""
        registry.remove(self._session.store, name)

    def free(self, what: Literal["unused", "sweeps", "all"] = "unused") -> None:
        """Free the space of predictions: those that nothing lists, sweeps' too, or all."""
        registry.free(self._session.store, what)

    def sources(self, name: str) -> list[str]:
        """The candidates that must be added again, after a restart, before this can be fitted."""
        listed = self._session.registry()
        return list(dict.fromkeys(each.label for each in listed.sources(listed.subject(name))))

    def fit(self, name: str) -> Any:
        """An estimator trained as the candidate was, on all rows, holdout included."""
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

        `space` is a dict, or a list of dicts, of lists and SciPy distributions; by default a
        built-in one. A grid is tried whole. Otherwise `n_iter` settings are drawn (24 to 32 by
        default), or as many as fit into `time_budget` seconds. Each also tries several tree counts
        or ridge penalties, where one fit serves them all.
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
        """Try the values of one or two parameters around a candidate, which is their baseline.

        Give the values as keywords or, for a parameter such as `scoring`, in a dict. With `race`,
        values that are clearly out are not fitted on the remaining repeats.
        """
        given = arguments.merge_parameters(*parameters, parameter_values)
        return sweeping.sweep(self._session, name, given, scoring, self._ignore(ignore), race)

    def ablate(self, name: str, columns: Any, *, scoring: Any = None, ignore: Any = None) -> Sweep:
        """Leave out each column of a list in turn, or each named set of columns of a dict."""
        return sweeping.ablate(self._session, name, columns, scoring, self._ignore(ignore))

    def thresholds(self, name: str, *, scoring: Any = None) -> Sweep:
        """Try decision thresholds on the stored responses of a classifier of two classes.

        `scoring` must read the predicted labels, as "f1", "cost:fp=1,fn=5" or a profit does. It
        takes no fit, and `keep` makes a candidate that predicts with the best threshold.
        """
        return thresholds(self._session, name, scoring)

    # Results from stored predictions

    def scores(self, name: str, *, scoring: Any = None, ignore: Any = None) -> Array:
        """One score per fold, as `cross_val_score` gives; per repeat where folds are pooled."""
        listed = self._session.registry()
        candidate = listed.get(name)
        verdicts = Verdicts(self._session, listed, [candidate], scoring, self._ignore(ignore))
        return verdicts.view.scores(candidate)

    def predictions(self, name: str) -> pd.Series | pd.DataFrame:
        """Out-of-fold predictions averaged over the repeats; NaN for rows never tested."""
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
        """Is the challenger better than the baseline, adjusted for every candidate tried?

        `margin` is the largest difference that does not matter. `ignore` scores without some
        rows: a share, for those that both predict worst, or a mask.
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
        """Every candidate against the baseline, best first, and which one to use.

        A sweep is one row. With a list as `scoring`, the first decides and the others are shown.
        """
        margin, ignore = arguments.read_margin(margin), self._ignore(ignore)
        return leaderboard(
            self._session, baseline, margin, arguments.read_scorings(scoring), ignore
        )

    def outliers(
        self, *names: str, fraction: float | None = None, threshold: float | None = None
    ) -> Outliers:
        """The rows that those candidates all predict worst. Default: the baseline's worst 2%."""
        return outliers(self._session, names, fraction, threshold)

    def audit(self, X_new: Any = None) -> Audit:
        """Leaks in the table and, given new rows, drift. It never reads the holdout's targets."""
        return audit(self._session, X_new)

    def report(self, path: PathLike, *, scoring: Any = None) -> Path:
        """Write one HTML file that works offline. It makes no fit, and no look at the holdout.

        `scoring` is as for `leaderboard`. Unless it is a list, the usual metrics are shown too.
        """
        from foldwise.report import write_report

        return write_report(self._session, arguments.read_path(path), scoring)

    def _ignore(self, ignore: Any) -> Ignore:
        share_or_mask = ignore.fraction if isinstance(ignore, Outliers) else ignore
        return arguments.read_ignore(self._session, share_or_mask)


def compare(
    challenger: Any,
    baseline: Any,
    X: Any,
    y: Any,
    *,
    margin: float | None = None,
    **study_options: Any,
) -> Comparison:
    """Is `challenger` better than `baseline`? Takes the options of `Study`.

    No rows are set aside and nothing is stored, unless the options ask for it.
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
