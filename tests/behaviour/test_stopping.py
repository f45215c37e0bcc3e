"""A job that is interrupted or killed ends promptly, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from joblib import cpu_count

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or cpu_count() < 2, reason="needs Linux signals and two cores"
)

SCRIPT = """
import os, signal, time
from pathlib import Path
import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVR
import foldwise as fw
{imports}

signal.signal(signal.SIGINT, signal.default_int_handler)
PARENT = os.getpid()

class BusyInWorkers(DummyRegressor):
    def fit(self, X, y):
        time.sleep(0.3)
        if os.getpid() != PARENT:
            Path("busy").touch()
            while True:
                pass
        return super().fit(X, y)

X = np.random.default_rng(0).normal(size=(20_000, 10))
study = fw.Study(X, np.sin(1000 * X[:, 0]), repeats=40, n_jobs={n_jobs}, progress=False)
Path("started").touch()
study.add("model", {model})
"""


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running(folder, model, n_jobs=2):
    (folder / "temporary").mkdir()
    needs_catboost = model.startswith("catboost") and pytest.importorskip("catboost")
    imports = "import catboost" if needs_catboost else ""
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT.format(model=model, n_jobs=n_jobs, imports=imports)],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "temporary")},
        start_new_session=True,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGTERM), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)],
)
def test_a_signal_leaves_no_file_and_no_process(tmp_path, send, number):
    with running(tmp_path, "BusyInWorkers()") as process:
        wait_until((tmp_path / "busy").exists, 90)
        children = psutil.Process(process.pid).children()
        send(process.pid, number)
        assert process.wait(5) == -number
        wait_until(lambda: all(map(has_ended, children)), 15)
        assert not any((tmp_path / "temporary").iterdir())


@pytest.mark.parametrize(
    ("model", "n_jobs"),
    [
        ("SVR(C=1e4)", 2),
        ("SVR(C=1e4)", 1),
        ("make_pipeline(FunctionTransformer(lambda X: X), SVR(C=1e4))", 2),
        ("catboost.CatBoostRegressor(50_000)", 2),
    ],
)
def test_ctrl_c_does_not_wait_for_a_long_fit_in_compiled_code(tmp_path, model, n_jobs):
    with running(tmp_path, model, n_jobs) as process:
        wait_until((tmp_path / "started").exists, 90)
        cpu_times = psutil.Process(process.pid).cpu_times
        before = cpu_times().user
        wait_until(lambda: cpu_times().user > before + 0.7, 60)
        process.send_signal(signal.SIGINT)
        assert process.wait(5) in (-signal.SIGINT, 128 + signal.SIGINT)
