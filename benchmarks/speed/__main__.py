"""Time foldwise and its peers on the same folds, in one run, and print the ratios."""

import importlib
import os
import platform
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from joblib import cpu_count
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_score

import foldwise as fw
from benchmarks.speed import racing, tables
from benchmarks.speed.cases import Case, Rival, cases, race
from benchmarks.speed.peers import Job, best_of_three, fastest, seconds

_COLUMNS = "work", "folds", "peer", "peer s", "foldwise s", "ratio", "target"
_WIDTHS = 44, 5, 50, 7, 10, 7, 11


@click.command(help=__doc__)
@click.option("--table", "table_names", type=click.Choice(tables.NAMES), multiple=True)
@click.option("--row", "row_names", multiple=True, help="Such as xgboost, rates, ridge, race, one.")
@click.option(
    "--seeds", default=0, help="Also count in how many seeds a race keeps the best value."
)
@click.option("--no-peers", is_flag=True, help="Time only foldwise, to compare two versions of it.")
@click.option(
    "--data",
    envvar="FOLDWISE_DATA",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of public tables; by default FOLDWISE_DATA.",
)
def main(
    table_names: tuple[str, ...], row_names: tuple[str, ...], seeds: int, no_peers: bool, data: Path
) -> None:
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    print(f"{cpu_count()} cores, Python {platform.python_version()}, foldwise {fw.__version__}")
    for name in table_names or tables.NAMES:
        table = tables.load(name, data)
        known = list(cases(table))
        chosen = [c for c in known if not row_names or c.name.startswith(row_names)]
        if not chosen:
            raise click.BadParameter(f"Choose from {', '.join(c.name for c in known)}.")
        print(f"\n{name}: {len(table.y):,} rows, {table.numbers.shape[1]} numeric columns\n")
        _print_row(*_COLUMNS)
        _print_row(*("-" * width for width in _WIDTHS))
        _start_pools()
        measure = _measure_alone if no_peers else partial(_measure, has_targets=name == "mercedes")
        notes = [note for case in chosen for note in measure(case)]
        if seeds:
            notes.append(racing.survival(race(table), seeds))
        print(*["", *notes], sep="\n")


def _measure(case: Case, has_targets: bool) -> list[str]:
    """Print the case's rows, and return what there is to add below the table."""
    ours = best_of_three(lambda: _time_foldwise(case))
    job = Job(case.model, case.X, case.y, list(case.study().folds), case.grid, case.scoring)
    for rival in case.rivals:
        timed = _cut(job, rival)
        peer, theirs = fastest(rival.peers, timed)
        if timed.fits < job.fits:
            theirs *= job.fits / timed.fits
            peer += f", {timed.fits} of {job.fits} fits, scaled"
        verdict = f"{rival.target:g}x {'met' if theirs / ours >= rival.target else 'MISSED'}"
        figures = f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.2f}x"
        _print_row(case.work, len(job.folds), peer, *figures, verdict if has_targets else "")
    return [racing.beside_halving(case, job)] if case.race else []


def _measure_alone(case: Case) -> list[str]:
    ours = best_of_three(lambda: _time_foldwise(case))
    _print_row(case.work, case.cv * case.repeats, "", "", f"{ours:.3f}", "", "")
    return []


def _time_foldwise(case: Case) -> float:
    """A sweep with its table of results, or a new study with one model's scores."""
    if not case.grid:
        return seconds(lambda: case.with_base().scores("base"))
    study = case.with_base()
    return seconds(lambda: study.sweep("base", race=case.race, **case.grid).to_frame())


def _cut(job: Job, rival: Rival) -> Job:
    grid = dict.fromkeys(job.grid, rival.timed_values) if rival.timed_values else job.grid
    return replace(job, grid=grid, folds=job.folds[: rival.timed_folds])


class _Slow(DummyRegressor):
    def fit(self, X: np.ndarray, y: np.ndarray) -> DummyRegressor:
        for library in ("xgboost", "lightgbm", "catboost", "sklearn.ensemble", "sklearn.compose"):
            importlib.import_module(library)
        time.sleep(0.15)
        return super().fit(X, y)


def _start_pools() -> None:
    """Neither side pays for starting its worker processes, or for their imports."""
    X, y = np.zeros((100, 1)), np.arange(100.0)
    fw.Study(X, y, progress=False).add("slow", _Slow())
    cross_val_score(_Slow(), X, y, cv=2 * cpu_count(), n_jobs=-1)


def _print_row(*cells: object) -> None:
    padded = (f"{cell:{width}}" for cell, width in zip(cells, _WIDTHS, strict=True))
    print("|", " | ".join(padded), "|", flush=True)


if __name__ == "__main__":
    main()
