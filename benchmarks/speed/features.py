"""The calls that take few fits or none, through the API and through the command line."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import foldwise as fw
from benchmarks.speed.peers import seconds
from benchmarks.speed.tables import Table

_COSTS = "cost:fp=1,fn=4"
_MODELS = ("linear", "tree", "lightgbm:n_estimators=30")


def command(line: str, folder: Path) -> float:
    call = [sys.executable, "-m", "foldwise", *line.split()]
    return seconds(partial(subprocess.run, call, cwd=folder, capture_output=True, check=True))


def time_features(table: Table) -> Iterator[tuple[str, str, float]]:
    """On a stored study of three classifiers on 5 x 2 folds. A command's time includes imports."""
    X, is_high = table.numbers, table.y > table.y.quantile(0.8)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X.assign(high=is_high).to_csv(folder / "train.csv", index=False)
        models = " ".join(["--allow duplicates", *(f"--model {each}" for each in _MODELS)])
        command(f"run train.csv --target high --repeats 2 --study s {models}", folder)
        stored = fw.Study.open(folder / "s")
        search = "--allow duplicates --repeats 1 --model lightgbm --study t"
        command(f"run train.csv --target high {search}", folder)
        grid = "n_estimators=25,50,75,100 learning_rate=0.05,0.1 num_leaves=4,16"
        yield "the LightGBM search", "command", command(f"search t lightgbm {grid}", folder)
        for work, call, line in [
            ("learned blend", lambda: stored.blend("mix", weights="learned"), "blend s other"),
            (
                "thresholds",
                lambda: stored.thresholds("linear", scoring=_COSTS),
                f"thresholds s tree --scoring {_COSTS}",
            ),
            (
                "audit with drift",
                lambda: fw.Study(X, is_high, repeats=1).audit(X[::2]),
                "audit train.csv train.csv --target high",
            ),
            ("report", lambda: stored.report(folder / "r.html"), "report s r.html"),
        ]:
            yield work, "API", seconds(call)
            yield work, "command", command(line, folder)
