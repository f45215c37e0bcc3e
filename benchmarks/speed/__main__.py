"""Time foldwise and its peers on the same folds, in one run, and print the ratios."""

import importlib
import os
import platform
import time
import warnings
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from joblib import cpu_count
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_score

import foldwise as fw
from benchmarks.speed import racing, tables
from benchmarks.speed.cases import Case, Rival, cases, race
from benchmarks.speed.features import time_features
from benchmarks.speed.limit import limit
from benchmarks.speed.peers import Job, best_of_three, fastest, seconds

_COLUMNS = "work", "peer", "peer s", "limit s", "foldwise s", "speed-up", "x limit"
_WIDTHS = 44, 48, 7, 7, 10, 8, 7
_SIZES = (300, 4_000, 50_000)


@click.command(help=__doc__)
@click.option("--table", "table_names", type=click.Choice(tables.NAMES), multiple=True)
@click.option("--rows", "sizes", type=int, multiple=True, help="By default 300, 4,000 and 50,000.")
@click.option("--row", "row_names", multiple=True, help="Such as xgboost, one, search or features.")
@click.option("--seeds", default=0, help="Count in how many seeds a race keeps the best value.")
@click.option(
    "--data",
    envvar="FOLDWISE_DATA",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of public tables; by default FOLDWISE_DATA.",
)
def main(table_names, sizes, row_names, seeds, data):
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    print(f"{cpu_count()} cores, Python {platform.python_version()}, foldwise {fw.__version__}")
    for name in table_names or tables.NAMES:
        whole = tables.load(name, data)
        usual = _SIZES if len(whole.y) > 2 * _SIZES[1] else [len(whole.y)]
        for table in map(whole.sample, sizes or usual):
            print(f"\n{name}: {len(table.y):,} rows, {table.numbers.shape[1]} numeric columns\n")
            _measure_table(table, row_names or ("",))
        if seeds:
            print(racing.survival(race(whole), seeds))


def _measure_table(table: tables.Table, row_names: tuple[str, ...]) -> None:
    _print_row(*_COLUMNS)
    _print_row(*("-" * width for width in _WIDTHS))
    _start_pools()
    for case in cases(table):
        if case.name.startswith(row_names):
            _measure(case)
    if "features".startswith(row_names):
        for work, how, took in time_features(table):
            _print_row(f"{work}, {how}", "", "", "", f"{took:.2f}", "", "")


def _measure(case: Case) -> None:
    folds = list(case.study().folds)
    ours = best_of_three(lambda: _time_foldwise(case, folds))
    job = Job(case.model, case.X, case.y, folds, case.grid, case.scoring, case.is_search)
    # A race, or one decomposition for all values, does less than the bare fits.
    least = None if case.race or case.name == "ridge" else limit(job)
    for rival in case.rivals:
        timed = _cut(job, rival)
        peer, theirs = fastest(rival.peers, timed)
        if timed.fits < job.fits:
            theirs *= job.fits / timed.fits
            peer += f", {timed.fits} of {job.fits} fits, scaled"
        bare, excess = (f"{least:.2f}", f"{ours / least:.2f}") if least else ("", "")
        _print_row(
            case.work, peer, f"{theirs:.2f}", bare, f"{ours:.2f}", f"{theirs / ours:.2f}", excess
        )


def _time_foldwise(case: Case, folds: list) -> float:
    """A search; a sweep with its table of results; or a new study with one model's scores."""
    if case.is_search:
        search = fw.SearchCV(case.model, case.grid, cv=folds, blend=False)
        return seconds(lambda: search.fit(case.X, case.y))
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
