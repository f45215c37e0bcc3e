"""How time and memory grow with the candidates, the values, the folds and the rows of a file.

python -m benchmarks.scale
"""

import multiprocessing
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut

import foldwise as fw
from benchmarks.speed.peers import best_of_three, seconds
from foldwise.cli.files.dataset import Roles, read_dataset
from foldwise.cli.files.dialect import Dialect


def table(n_rows, n_columns=10):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n_rows, n_columns))
    return X, X @ generator.normal(size=n_columns) + generator.normal(size=n_rows)


def compare_each(n_candidates):
    study = fw.Study(*table(400), repeats=2)
    for number in range(n_candidates):
        study.add(str(number), Ridge(1 + number)).compare(str(number))


def leave_one_out(path):
    fw.Study(*table(5000), cv=LeaveOneOut(), holdout=None, path=path).add("ridge", Ridge())


def stored_sweep(n_values, path):
    study = fw.Study(*table(100_000), repeats=1, path=path).add("ridge", Ridge())
    study.sweep("ridge", alpha=np.geomspace(1, 1e5, n_values)).to_frame()


def peak_bytes(work, *arguments):
    """Over a new process and its workers. Pages that they share count once for each."""
    process, peak = multiprocessing.get_context("spawn").Process(target=work, args=arguments), 0
    process.start()
    watched = psutil.Process(process.pid)
    while process.is_alive():
        with suppress(psutil.NoSuchProcess):
            family = [watched, *watched.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.02)
    assert process.exitcode == 0
    return peak


def large_files(folder):
    X, y = table(300_000)
    frame = pd.DataFrame(X.round(4), columns=list("abcdefghij"))
    frame = frame.assign(town=np.where(X[:, 0] > 0, "Leeds", "York"), y=y)
    times = pd.date_range("2020", periods=len(y), freq="min")
    with_texts = frame.assign(id=[f"A{number}" for number in frame.index], time=times)
    for name, each in {"numbers and a category": frame, "an id and a time too": with_texts}.items():
        each.to_csv(path := folder / "table.csv", index=False)
        readers = partial(pd.read_csv, path), partial(read_dataset, path, Dialect(), Roles("y"))
        theirs, ours = (best_of_three(partial(seconds, read)) for read in readers)
        print(f"300,000 rows, {name}: {ours:.2f} s, against {theirs:.2f} s for pandas")


def main():
    compare_each(3)
    for count in (40, 400):
        print(f"{count} candidates, each compared: {seconds(partial(compare_each, count)):.1f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        leave_one_out(None)  # It starts the workers.
        for place, path in (("in memory", None), ("on file", folder / "folds")):
            print(f"leave-one-out, {place}: {seconds(partial(leave_one_out, path)):.1f} s")
        for count in (100, 1000, 3000):
            peak = peak_bytes(stored_sweep, count, path := folder / "sweep")
            size = path.stat().st_size
            print(f"{count:,} values: peak {peak / 1e9:.2f} GB, file {size / 1e9:.2f} GB")
            path.unlink()
        large_files(folder)


if __name__ == "__main__":
    main()
