import os
from contextlib import contextmanager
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


@pytest.fixture
def interrupted_after():
    """A block that Ctrl-C stops once so many predictions are stored. It lists them."""
    from foldwise.store.fold_writer import FoldWriter

    @contextmanager
    def block(count):
        stored, put_fold = [], FoldWriter.put

        def interrupting(self, fold, predictions):
            if len(stored) >= count:
                raise KeyboardInterrupt
            put_fold(self, fold, predictions)
            stored.extend(predictions)

        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(FoldWriter, "put", interrupting)
            yield stored

    return block


@pytest.fixture(scope="session")
def problem():
    from tests.problems import Problem

    return Problem
