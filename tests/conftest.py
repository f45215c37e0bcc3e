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
