"""Time the calls that take no fit, on the Mercedes table.

FOLDWISE_DATA=folder python -m benchmarks.calls
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import click
import numpy as np
from xgboost import XGBRegressor

import foldwise as fw
from benchmarks.speed import tables
from benchmarks.speed.peers import seconds

_RUNS = 5


def python(*arguments: str) -> float:
    return seconds(
        partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)
    )


def import_beyond_scikit_learn(statement: str) -> float:
    code = (
        "import sklearn.model_selection, time; start = time.perf_counter()\n"
        f"{statement}\nprint(time.perf_counter() - start)"
    )
    return float(
        subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    )


def show(call: str, measure: Callable[[], float]) -> None:
    print(f"| {call} | {median(measure() for _ in range(_RUNS)):.2f} |", flush=True)


@click.command(help=__doc__)
@click.option("--data", envvar="FOLDWISE_DATA", required=True, type=click.Path(path_type=Path))
def main(data: Path) -> None:
    print("| call | seconds |\n| --- | --- |")
    show("`foldwise --help`", lambda: python("-m", "foldwise", "--help"))
    for statement in ("import foldwise", "from foldwise import Study"):
        show(f"`{statement}`, after scikit-learn", partial(import_beyond_scikit_learn, statement))
    with tempfile.TemporaryDirectory() as folder:
        time_study(tables.load("mercedes", data), Path(folder))


def time_study(table: tables.Table, folder: Path) -> None:
    path, model = folder / "study", XGBRegressor(max_depth=3, learning_rate=0.1)

    def reopened() -> fw.Study:
        return fw.Study(table.numbers, table.y, path=path, progress=False).add("base", model)

    def cold(call: Callable[[fw.Study], object]) -> Callable[[], float]:
        """On a study that has just been opened, so that it reads every prediction."""
        return lambda: seconds(partial(call, fw.Study.open(path)))

    def sweep() -> fw.Sweep:
        return reopened().sweep("base", n_estimators=range(50, 101))

    study = reopened().keep("tuned", sweep())
    show("a finished script: `Study`, `add` and a 51-value `sweep`", lambda: seconds(sweep))
    show("`compare`, 52 candidates tried", cold(lambda s: s.compare("tuned")))
    show("`compare` with `ignore=0.02`", cold(lambda s: s.compare("tuned", ignore=0.02)))
    show("`scores` and `predictions`", cold(lambda s: (s.scores("base"), s.predictions("base"))))
    show("`outliers`", cold(lambda s: s.outliers("base")))
    show("`report`", cold(lambda s: s.report(folder / "report.html")))

    path = folder / "crowd"
    base, generator = study.predictions("base").to_numpy(), np.random.default_rng(0)
    crowd = fw.Study(table.numbers, table.y, path=path)
    for name in range(200):
        noisy = base + generator.normal(size=len(base))
        crowd.add_predictions(str(name), [noisy[test] for _, test in crowd.folds])
    show("`leaderboard` of 200 candidates", cold(lambda s: s.leaderboard()))
    show("`compare` among them", cold(lambda s: s.compare("1")))
    show("the same `compare` again", lambda: seconds(partial(crowd.compare, "1")))


if __name__ == "__main__":
    main()
