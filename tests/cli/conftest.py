import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from foldwise.cli import main


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Rows of data.csv, in the working folder. `y` and `label` follow `x` and `town`."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    x, town = random.normal(size=150), random.choice(["a", "b", "7"], 150)
    y = 3 * x + (town == "7") + random.normal(size=150)
    frame = pd.DataFrame({"id": [f"{n:04}" for n in range(150)], "x": x, "town": town, "y": y})
    frame.to_csv("data.csv", index=False)
    labels = frame.drop(columns="y").assign(label=np.where(y > 0, "yes", "no"))
    labels.to_csv("labels.csv", index=False)
    return frame


@pytest.fixture
def cli(table):
    """Run a command line, and check its exit status. With --json, give what it printed, parsed."""

    def cli(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        if status == 2:
            assert result.stdout == ""
            return result.stderr
        return json.loads(result.stdout) if "--json" in line else result

    return cli


@pytest.fixture
def run(cli):
    """A quick `foldwise run` on data.csv, with more flags."""
    start = "run data.csv --target y --drop id --repeats 2 --jobs 1"
    return lambda flags, status=0: cli(f"{start} {flags}", status)
