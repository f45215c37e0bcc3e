"""What a race gives up for its speed, beside successive halving."""

from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingGridSearchCV

from benchmarks.speed.cases import Case
from benchmarks.speed.peers import Job, seconds

_HALVING_FOLDS = 10


def beside_halving(case: Case, job: Job) -> str:
    """The time of successive halving, and the score on all folds of each method's choice."""
    options = {
        "cv": job.folds[:_HALVING_FOLDS],
        "scoring": job.scoring,
        "refit": False,
        "random_state": 0,
    }
    halving = HalvingGridSearchCV(job.model, job.grid, n_jobs=-1, **options)
    took = seconds(lambda: halving.fit(job.X, job.y))
    study = case.with_base()
    raced = study.sweep("base", race=True, **case.grid)

    def score(setting: dict) -> str:
        study.add("chosen", clone(case.model).set_params(**setting))
        return f"{setting}, which scores {study.scores('chosen').mean():.4f}"

    return (
        f"HalvingGridSearchCV took {took:.2f} s on {_HALVING_FOLDS} folds, which scales to "
        f"{took * len(job.folds) / _HALVING_FOLDS:.2f} s on {len(job.folds)}.\n"
        f"It chose {score(halving.best_params_)}.\n"
        f"The race chose {score(raced.best)}."
    )


def survival(case: Case, seeds: int) -> str:
    """How often the value with the best score in a full sweep was still in the race at its end."""
    kept = 0
    for seed in range(seeds):
        study = case.with_base(seed)
        raced = study.sweep("base", race=True, **case.grid).to_frame()
        full = study.sweep("base", **case.grid).to_frame()
        kept += raced["status"][full["score"].idxmax()] == "ok"
    return f"The full sweep's best value survived the race in {kept} of {seeds} seeds."
