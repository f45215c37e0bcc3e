"""Kill two writers of one study at random moments, and check that nothing is lost.

python -m benchmarks.kills
"""

import multiprocessing
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import foldwise as fw

WRITERS = ("left", "right")
_REPEATS = 2


class LoggedRidge(Ridge):
    """Notes each fold that it finishes, by the sum of its test rows."""

    def __init__(self, alpha=1.0, log=None):
        super().__init__(alpha)
        self.log = log

    def predict(self, X):
        time.sleep(0.011)  # Quicker folds are committed several at a time.
        with open(self.log, "a") as file:  # noqa: PTH123
            file.write(f"{X.sum()}\n")
        return super().predict(X)


def new_study(folder: Path) -> fw.Study:
    generator = np.random.default_rng(0)
    X = generator.normal(size=(500, 5))
    y = X.sum(axis=1) + generator.normal(size=500)
    return fw.Study(X, y, repeats=_REPEATS, path=folder / "study", n_jobs=1, progress=False)


def write(folder: Path, writer: str, n_values: int) -> None:
    """Sweeps of growing length, with a look after each. Every restart begins at the top."""
    study, first = new_study(folder), 1.0 + WRITERS.index(writer) / 2
    study.add("baseline", Ridge(0.5))  # Otherwise the faster writer would set the baseline.
    study.add(writer, LoggedRidge(first, log=str(folder / f"{writer}.folds")))
    for length in (n_values // 3, 2 * n_values // 3, n_values):
        sweep = study.sweep(writer, alpha=first + np.arange(1, length + 1))
        name = f"{writer} {length}"
        look = study.keep(name, sweep, [first + length]).holdout.look(name, writer)
        with (folder / f"{writer}.looks").open("a") as file:
            file.write(f"{look.name} {look.number} {look.score}\n")


def lines(path: Path) -> list[str]:
    return path.read_text().splitlines() if path.exists() else []


def progress(log: Path) -> int:
    """The fits so far, other than those of the first fold, which each restart repeats."""
    fits = lines(log)
    return len(fits) - fits.count(fits[0]) if fits else 0


def fits_by_fold(folder: Path) -> Counter[str]:
    return Counter(line for writer in WRITERS for line in lines(folder / f"{writer}.folds"))


def disturb(folder: Path, n_values: int, kills: int, seed: int) -> int:
    """Run both writers to the end, and return how many were killed while at work."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["foldwise.study", "sklearn.linear_model"])
    chance, killed = random.Random(seed), 0

    def start(writer: str) -> multiprocessing.Process:
        process = context.Process(target=write, args=(folder, writer, n_values))
        process.start()
        return process

    running = {writer: start(writer) for writer in WRITERS}
    folds_between_kills = max(1, n_values * (5 * _REPEATS - 1) // kills)
    for _ in range(kills):
        # The one that is further behind, so that both are at work to the end.
        writer = min(WRITERS, key=lambda each: progress(folder / f"{each}.folds"))
        log = folder / f"{writer}.folds"
        goal = progress(log) + chance.randint(1, folds_between_kills)
        while progress(log) < goal and running[writer].is_alive():
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.005))
        for victim in chance.choice([[writer], WRITERS]):
            killed += running[victim].is_alive()
            running[victim].kill()
            running[victim].join()
            running[victim] = start(victim)
        if killed >= kills:
            break
    for process in running.values():
        process.join()
        assert process.exitcode == 0
    return killed


def results(folder: Path) -> pd.DataFrame:
    sweeps = fw.Study.open(folder / "study").sweeps
    return pd.concat({name: sweeps[name].to_frame() for name in sorted(sweeps)})


def trial(n_values: int, kills: int, seed: int) -> dict[str, int | bool]:
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        undisturbed, disturbed = Path(one), Path(other)
        for writer in WRITERS:
            write(undisturbed, writer, n_values)
        killed = disturb(disturbed, n_values, kills, seed)
        looks = fw.Study.open(disturbed / "study").holdout.looks
        kept = {f"{look.name} {look.number} {look.score}" for look in looks}
        shown = {line for writer in WRITERS for line in lines(disturbed / f"{writer}.looks")}
        extra = fits_by_fold(disturbed)
        extra.subtract(fits_by_fold(undisturbed))
        # They have user code, so a restart fits each one's first fold, and each look, again.
        verified = extra.pop(lines(undisturbed / f"{WRITERS[0]}.folds")[0])
        verified += extra.pop(lines(undisturbed / f"{WRITERS[0]}.folds")[-1])
        return {
            "kills": killed,
            "fits done twice": extra.total(),
            "first folds and looks fitted again, to verify them": verified,
            "looks lost": len(shown - kept),
            "looks counted twice": len(looks) - 3 * len(WRITERS),
            "same results": results(disturbed).equals(results(undisturbed)),
        }


@click.command(help=__doc__)
@click.option("--kills", default=50)
@click.option("--seed", default=0)
def main(kills: int, seed: int) -> None:
    for name, value in trial(n_values=3 * kills, kills=kills, seed=seed).items():
        print(f"{name}: {value}")


if __name__ == "__main__":
    from benchmarks import kills  # Under its own name, which the writers' keys include.

    kills.main()
