"""The other tools. Each uses one core, and is timed by the CPU time of this process."""

import itertools
import tempfile
from time import process_time

from sklearn.base import clone
from sklearn.model_selection import KFold, RandomizedSearchCV, StratifiedKFold, cross_val_score

from benchmarks.search.models import model_and_space, scipy_space

TRIALS = 50


class _Objective:
    """Five-fold cross-validation of one sample, and the final fit."""

    def __init__(self, sample, name):
        self.sample = sample
        self.model, self.space = model_and_space(name, sample.has_classes)
        self.X, _, self.y, _ = sample.arrays
        kind = StratifiedKFold if sample.has_classes else KFold
        self.cv = kind(5, shuffle=True, random_state=0)

    def __call__(self, params):
        model = clone(self.model).set_params(**params)
        return cross_val_score(
            model, self.X, self.y, cv=self.cv, scoring=self.sample.scoring
        ).mean()

    def finish(self, params, seconds):
        """The result of a search that ended on those parameters after so many seconds."""
        start = process_time()
        fitted = clone(self.model).set_params(**params).fit(self.X, self.y)
        return {"seconds": seconds + process_time() - start, "loss": self.sample.loss_of(fitted)}


def optuna(sample, name, longer):
    """TPE's result after 50 trials, and each change of its choice for `longer` times as long."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    objective = _Objective(sample, name)

    def suggest(trial, key, each):
        draw = trial.suggest_int if each.is_whole else trial.suggest_float
        return draw(key, each.low, each.high, log=each.log)

    start = process_time()
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    history = []
    while len(history) < TRIALS or history[-1][1] < longer * history[TRIALS - 1][1]:
        trial = study.ask()
        params = {key: suggest(trial, key, each) for key, each in objective.space.items()}
        study.tell(trial, objective(params))
        history.append((study.best_params, process_time() - start))
    later = itertools.groupby(history[TRIALS - 1 :], key=lambda entry: entry[0])
    choices = [objective.finish(*next(entries)) for _, entries in later]
    return {**choices[0], "choices": choices, "stopped": history[-1][1]}


def random_search(sample, name):
    objective = _Objective(sample, name)
    search = RandomizedSearchCV(
        objective.model,
        scipy_space(objective.space),
        n_iter=TRIALS,
        scoring=sample.scoring,
        cv=objective.cv,
        random_state=0,
    )
    start = process_time()
    search.fit(objective.X, objective.y)
    return {"seconds": process_time() - start, "loss": sample.loss_of(search)}


def flaml(sample, name, seconds):
    """CFO, the method that FLAML's AutoML uses for one learner, for so many seconds."""
    from flaml import CFO, tune

    objective = _Objective(sample, name)

    def domain(each):
        if each.is_whole:
            return tune.randint(each.low, each.high + 1)
        return (tune.loguniform if each.log else tune.uniform)(each.low, each.high)

    costly = {"n_estimators", "num_leaves", "max_depth", "C", "estimator__C"}
    start, tried = process_time(), []
    searcher = CFO(
        space={key: domain(each) for key, each in objective.space.items()},
        low_cost_partial_config={k: v.low for k, v in objective.space.items() if k in costly},
        metric="score",
        mode="max",
        seed=0,
    )
    for trial in map(str, itertools.count()):
        if process_time() - start > seconds:
            break
        if (params := searcher.suggest(trial)) is not None:
            began = process_time()
            tried.append((objective(params), params))
            result = {"score": tried[-1][0], "time_total_s": process_time() - began}
            nested = {f"config/{key}": value for key, value in params.items()}
            searcher.on_trial_complete(trial, {**result, **nested, "config": params})
    return objective.finish(max(tried, key=lambda each: each[0])[1], process_time() - start)


def autogluon(sample):
    """Its boosters and forests, bagged over five folds and blended. No neural networks."""
    from autogluon.tabular import TabularPredictor

    X, X_new, y, _ = sample.frames
    n_classes = len(set(y)) if sample.has_classes else 0
    others = {name: {} for name in ("CAT", "XGB", "RF", "XT")}
    with tempfile.TemporaryDirectory() as folder:
        start = process_time()
        predictor = TabularPredictor(
            "target",
            problem_type={0: "regression", 2: "binary"}.get(n_classes, "multiclass"),
            eval_metric="log_loss" if n_classes else "mean_squared_error",
            path=folder,
            verbosity=0,
        ).fit(
            X.assign(target=y),
            hyperparameters={"GBM": [{}, {"extra_trees": True}], **others},
            num_bag_folds=5,
            num_stack_levels=0,
            num_cpus=1,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        predicted = (predictor.predict_proba if n_classes else predictor.predict)(X_new)
        seconds = process_time() - start
        fitted = predictor.leaderboard().set_index("model")["fit_time_marginal"].to_dict()
        return {"seconds": seconds, "loss": sample.loss(predicted), "models": fitted}
