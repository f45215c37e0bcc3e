import importlib
import os
import sys
import tempfile
import threading
import time
import warnings
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.svm import SVR, LinearSVC
from threadpoolctl import threadpool_info

from foldwise.data import threads
from foldwise.data.errors import FitError
from foldwise.fitting import Recipe
from foldwise.fitting.models import is_thread_safe
from foldwise.fitting.parallel import execution
from foldwise.fitting.parallel.pool import Pool, shared_pool
from foldwise.fitting.work import Work


class Calling:
    """Predicts, for every row, what `function` returned during the fit."""

    def __init__(self, function, n_jobs=-1):
        self.function, self.n_jobs = function, n_jobs

    def fit(self, X, y):
        self.value = self.function(self)

    def predict(self, X):
        return np.full(len(X), self.value)


def values(by_fold):
    return {each.predict[0] for each in by_fold}


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "cpu_count", lambda: 2)


@pytest.fixture
def pool(monkeypatch):
    """A ready pool, which even a tiny job uses."""
    monkeypatch.setattr(execution, "SMALL_TABLE", 0)
    pool = shared_pool(2)
    pool.checked.clear()  # A class that an earlier test checked would not be checked again.
    assert pool.responds()
    while not pool.is_ready:
        time.sleep(0.05)
    return pool


@pytest.fixture
def received(monkeypatch):
    """Lists the folds whose results are taken from a worker."""
    folds, receive = [], execution.Execution._receive

    def listing(self, report):
        fold, results = receive(self, report)
        folds.extend([fold] if results else [])
        return fold, results

    monkeypatch.setattr(execution.Execution, "_receive", listing)
    return folds


def test_a_small_job_starts_no_pool(problem, monkeypatch):
    pool = Pool(2)
    monkeypatch.setattr(execution, "shared_pool", lambda _: pool)
    assert values(problem(n_folds=20).one(Calling(lambda _: 1), n_jobs=2)) == {1}
    assert not pool.is_running


def test_threads_give_the_same_numbers_and_stop_when_closed(problem, monkeypatch):
    data, threads, do = problem(n_folds=30), [], Work.do
    model = make_pipeline(StandardScaler(), SVR())
    alone = data.one(model)

    def slowly(*arguments):
        threads.append(threading.current_thread())
        time.sleep(0.02)
        return do(*arguments)

    monkeypatch.setattr(execution, "HUGE_TABLE", 0)
    monkeypatch.setattr(Work, "do", slowly)
    data.assert_same(data.one(model, n_jobs=8), alone, tolerance=0)
    assert threading.current_thread() not in threads
    assert len(set(threads)) == 2
    threads.clear()
    run = data.fitter(n_jobs=2).run({"a": Recipe(model)}, data.folds, {"a": range(30)}, False)
    next(run)
    run.close()
    for thread in threads:
        thread.join(10)
        assert not thread.is_alive()
    assert len(threads) < 15


@pytest.mark.parametrize(
    "model",
    [
        LinearSVC(),
        LogisticRegression(solver="liblinear"),
        make_pipeline(TargetEncoder(), SVR()),
        make_pipeline(FunctionTransformer(lambda X: X), SVR()),
        Calling(len),
    ],
)
def test_models_that_may_share_state_never_share_a_process(model):
    assert not is_thread_safe(model)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_fit_gets_one_thread(problem, pool, received, n_jobs):
    model = Calling(
        lambda own: max(own.n_jobs, *(each["num_threads"] for each in threadpool_info()))
    )
    before = threadpool_info()
    assert values(problem().one(model, n_jobs=n_jobs)) == {1}
    assert (model.n_jobs, threadpool_info()) == (-1, before)
    assert bool(received) == (n_jobs == 2)


def test_processes_give_the_same_numbers(problem, pool, received):
    data = problem(n_folds=6)
    models = [RandomForestRegressor(3), Ridge(), Calling(lambda _: np.random.random())]  # noqa: NPY002
    for apart, alone in zip(data.run(models, n_jobs=2), data.run(models), strict=True):
        data.assert_same(apart, alone, tolerance=0)
    assert len(received) == 3 * 5  # The first fold of each is fitted here too, and compared.


def test_a_long_job_moves_to_the_pool(problem, pool, received, monkeypatch):
    monkeypatch.setattr(execution, "SMALL_TABLE", 10**6)
    problem(n_folds=9).one(Calling(lambda _: time.sleep(0.05) or 1), n_jobs=2)
    assert 0 < len(received) < 9


def test_a_model_that_is_random_whatever_its_seed_still_uses_the_pool(problem, pool, received):
    problem(n_folds=9).one(Calling(lambda _: np.random.default_rng().random()), n_jobs=2)
    assert len(received) == 8


def test_only_the_candidate_that_differs_in_a_worker_is_fitted_here(problem, pool, received):
    models = [Calling(lambda _: 1), Calling(lambda _: os.getpid())]
    assert list(map(values, problem(n_folds=9).run(models, n_jobs=2))) == [{1}, {os.getpid()}]
    assert len(received) == 8


def test_a_failed_candidate_gets_no_further_work(problem, pool, tmp_path):
    def fail(_):
        with (tmp_path / "fits").open("a") as file:
            file.write("x")
        time.sleep(0.05)
        raise ValueError("no")

    (failure,) = problem(n_folds=45).run([Calling(fail)], n_jobs=2)
    assert failure.fold == 0
    assert len((tmp_path / "fits").read_text()) < 20


def test_threads_that_leave_the_cores_idle_hand_over_to_the_pool(problem, pool, monkeypatch):
    data, here, do = problem(n_folds=20), [], Work.do
    alone = data.one(SVR())
    monkeypatch.setattr(Work, "do", lambda *a: here.append(time.sleep(0.05)) or do(*a))
    data.assert_same(data.one(SVR(), n_jobs=2), alone, tolerance=0)
    assert 0 < len(here) < 20


@lru_cache
def factorial(n):
    return n * factorial(n - 1) if n else 1


def test_local_classes_lambdas_and_cached_functions_work_in_processes(problem, pool, received):
    class Local(Calling):
        def predict(self, X):
            return super().predict(X) * factorial(3)

    assert values(problem().one(Local(lambda _: factorial(4)), n_jobs=2)) == {144}
    assert len(received) == 2


def test_a_worker_never_runs_stale_code(problem, pool, received, tmp_path, monkeypatch):
    def write(value):
        (tmp_path / "own_late.py").write_text(f"VALUE = {value}")
        (tmp_path / "own_early.py").write_text(
            f"VALUE = {value}\n"
            "def value(_):\n"
            "    import own_late\n"
            "    return VALUE + own_late.VALUE\n"
        )

    monkeypatch.syspath_prepend(tmp_path)
    write(1)
    module = importlib.import_module("own_early")
    try:
        assert values(problem(n_folds=8).one(Calling(module.value), n_jobs=2)) == {2}
        write(100)
        sys.modules.pop("own_late", None)
        importlib.reload(module).VALUE = 20
        assert values(problem(n_folds=8).one(Calling(module.value), n_jobs=2)) == {120}
        assert len(received) == 2 * 7
    finally:
        del sys.modules["own_early"]
        sys.modules.pop("own_late", None)


def test_what_cannot_be_sent_is_fitted_here(problem, pool):
    class Locking(Calling):
        lock = threading.Lock()

    class Unloadable(Calling):
        def __setstate__(self, state, parent=os.getpid()):  # noqa: B008
            assert os.getpid() == parent
            vars(self).update(state)

    for kind in (Locking, Unloadable):
        assert values(problem(n_folds=9).one(kind(lambda _: os.getpid()), n_jobs=2)) == {
            os.getpid()
        }


def test_a_workers_warning_arrives_once(problem, pool):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        problem().one(Lasso(1e-3, max_iter=1, tol=1e-12), n_jobs=2)
    assert [each.category.__name__ for each in caught] == ["ConvergenceWarning"]


def test_a_dead_worker_ends_the_run_and_loses_no_finished_fold(problem, pool, tmp_path):
    data, parent = problem(n_folds=9), os.getpid()

    class DiesOnTheLastFold(Calling):
        def predict(self, X):
            if os.getpid() != parent and X.index[-1] == 89:
                time.sleep(0.3)
                os._exit(1)
            return super().predict(X)

    recipes, folds = {"a": Recipe(DiesOnTheLastFold(lambda _: time.sleep(0.04) or 1))}, []

    def store_slowly():
        for fold, _ in data.fitter(n_jobs=2).run(recipes, data.folds, {"a": range(9)}, False):
            folds.append(fold)
            time.sleep(0.15)

    with pytest.raises(FitError, match="worker process died"):
        store_slowly()
    assert sorted(folds) == list(range(8))
    assert not pool.is_running


def test_without_proc_the_table_goes_through_a_temporary_folder(
    problem, pool, received, tmp_path, monkeypatch
):
    exists = Path.exists
    monkeypatch.setattr(Path, "exists", lambda path: "proc" not in path.parts and exists(path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert values(problem().one(Calling(lambda _: len(os.listdir(tmp_path))), n_jobs=2)) == {2}  # noqa: PTH208
    assert received
    assert not any(tmp_path.iterdir())


@contextmanager
def dask_cluster(folder):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_class=distributed.Nanny,
        local_directory=str(folder),
        scheduler_kwargs={
            "dashboard_address": "127.0.0.1:0",
            "dashboard": False,
            "allowed_failures": 1,
        },
        silence_logs=50,
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        yield client


def test_a_cluster_gives_the_same_numbers_when_a_worker_is_killed(problem, tmp_path):
    class Tracked(np.ndarray):
        def __setstate__(self, state):
            with (tmp_path / f"{os.getpid()}.received").open("a") as file:
                file.write("x")
            super().__setstate__(state)

    def kill_one_worker(_):
        if os.getpid() != parent and len(list(tmp_path.glob("*.received"))) == 2:
            try:
                (tmp_path / "killed").touch(exist_ok=False)
                os.kill(os.getpid(), 9)
            except FileExistsError:
                pass
        return np.random.random()  # noqa: NPY002

    data, parent = problem(n_folds=10), os.getpid()
    data.X = data.X.to_numpy().view(Tracked)
    models = [RandomForestRegressor(2), RandomForestRegressor(3), Calling(kill_one_worker)]
    with dask_cluster(tmp_path) as client:
        data.run(models[:1], n_jobs=-1)
        results = data.run(models, n_jobs=-1)
        assert not client.list_datasets()
        assert {file.read_text() for file in tmp_path.glob("*.received")} == {"x"}
        with pytest.raises(FitError, match="worker process died"):
            problem(n_folds=2).run([Calling(lambda _: os.getpid() == parent or os._exit(1))])
    assert (tmp_path / "killed").exists()
    for apart, alone in zip(results, data.run(models), strict=True):
        data.assert_same(apart, alone, tolerance=0)
