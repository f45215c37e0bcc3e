"""The other ways to do the work, each timed at its best thread settings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from time import perf_counter
from typing import Any

from joblib import cpu_count
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

_CHEAP_SECONDS = 1.5


@dataclass(frozen=True)
class Job:
    model: Any
    X: Any
    y: Any
    folds: list
    grid: dict[str, Sequence] = field(default_factory=dict)
    scoring: str = "r2"
    refits: bool = False

    @property
    def fits(self) -> int:
        return len(self.folds) * prod(map(len, self.grid.values()))


Way = Callable[[Job], object]
Peer = Callable[[Job], Iterator[tuple[str, Way]]]


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def best_of_three(measure: Callable[[], float]) -> float:
    """Short timings are noisy, so they are repeated. Both sides get this treatment."""
    first = measure()
    return min(first, measure(), measure()) if first < _CHEAP_SECONDS else first


def fastest(peers: Sequence[Peer], job: Job) -> tuple[str, float]:
    """The quickest way and its time. A pilot on a few folds drops the clearly slower ways."""
    ways = dict(way for peer in peers for way in peer(job))
    grid = {name: values[len(values) // 2 :][:1] for name, values in job.grid.items()}
    pilot = replace(job, folds=job.folds[: max(2, cpu_count())], grid=grid)
    pilots = {name: _pilot_seconds(partial(way, pilot)) for name, way in ways.items()}
    # Starting a parallel call takes a few hundredths of a second, which a pilot overstates.
    close = [name for name in ways if pilots[name] < 1.25 * min(pilots.values()) + 0.1]
    times = {name: best_of_three(partial(seconds, partial(ways[name], job))) for name in close}
    return min(times.items(), key=lambda item: item[1])


def _pilot_seconds(work: Callable[[], object]) -> float:
    """Twice if it is short, since a worker's first fit of a model pays for imports."""
    first = seconds(work)
    return min(first, seconds(work)) if first < _CHEAP_SECONDS else first


def grid_search(job: Job) -> Iterator[tuple[str, Way]]:
    def search(job: Job, model: Any, n_jobs: int) -> None:
        options = {
            "scoring": job.scoring,
            "cv": job.folds,
            "refit": job.refits,
            "error_score": "raise",
        }
        GridSearchCV(model, job.grid, n_jobs=n_jobs, **options).fit(job.X, job.y)

    for n_jobs, model in _thread_settings(job.model):
        yield f"GridSearchCV(n_jobs={n_jobs})", partial(search, model=model, n_jobs=n_jobs)


def cross_validation(job: Job) -> Iterator[tuple[str, Way]]:
    def score(job: Job, model: Any, n_jobs: int) -> None:
        cross_val_score(model, job.X, job.y, scoring=job.scoring, cv=job.folds, n_jobs=n_jobs)

    for n_jobs, model in _thread_settings(job.model):
        yield f"cross_val_score(n_jobs={n_jobs})", partial(score, model=model, n_jobs=n_jobs)


def _thread_settings(model: Any) -> Iterator[tuple[int, Any]]:
    """The cores go either to the folds or to the model."""
    for n_jobs, threads in ((-1, 1), (1, cpu_count())):
        yield n_jobs, with_threads(model, threads)


def with_threads(model: Any, threads: int) -> Any:
    name = "thread_count" if type(model).__module__.startswith("catboost") else "n_jobs"
    is_threaded = name == "thread_count" or name in model.get_params()
    return clone(model).set_params(**({name: threads} if is_threaded else {}))


def xgboost_cv(job: Job) -> Iterator[tuple[str, Way]]:
    import xgboost

    def run(job: Job, threads: int) -> None:
        data = xgboost.DMatrix(job.X, job.y, nthread=threads)
        rounds = max(job.grid.get("n_estimators", [job.model.n_estimators]))
        for rate in job.grid.get("learning_rate", [job.model.learning_rate]):
            params = {"max_depth": job.model.max_depth, "eta": rate, "nthread": threads}
            xgboost.cv(params, data, rounds, nfold=len(job.folds), folds=job.folds)

    for threads in {1, cpu_count()}:
        yield f"xgboost.cv(nthread={threads})", partial(run, threads=threads)


def lightgbm_cv(job: Job) -> Iterator[tuple[str, Way]]:
    import lightgbm

    def run(job: Job, threads: int) -> None:
        params = {"max_depth": job.model.max_depth, "learning_rate": job.model.learning_rate}
        params |= {"objective": "l2", "num_threads": threads, "verbose": -1}
        rounds = max(job.grid["n_estimators"])
        lightgbm.cv(params, lightgbm.Dataset(job.X, job.y), rounds, folds=job.folds)

    for threads in {1, cpu_count()}:
        yield f"lightgbm.cv(num_threads={threads})", partial(run, threads=threads)
