import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")
settings.register_profile(
    "quick",
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public tables, which are not part of the project."""
    folder = os.environ.get("FOLDWISE_DATA")
    if not folder:
        pytest.skip("set FOLDWISE_DATA to the folder that holds the public tables")
    return Path(folder)


@pytest.fixture
def fits(monkeypatch):
    """Lists the (key, fold) of every fit that studies ask for from now on."""
    from foldwise.fitting import Fitter

    asked, run = [], Fitter.run

    def listing(self, recipes, folds, todo, progress=None):
        asked.extend((key, fold) for key in todo for fold in todo[key])
        return run(self, recipes, folds, todo, progress)

    monkeypatch.setattr(Fitter, "run", listing)
    return asked


@pytest.fixture(scope="session")
def problem():
    from tests.problems import Problem

    return Problem
