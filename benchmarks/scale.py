"""Time and peak memory of a stored study as its rows grow: 20 columns, 20 candidates, 10 x 5 folds.

python -m benchmarks.scale
"""

import multiprocessing
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click
import numpy as np
import psutil
from sklearn.linear_model import Ridge

import foldwise as fw


def work(n_rows: int, path: Path) -> None:
    generator = np.random.default_rng(0)
    X = generator.normal(size=(n_rows, 20))
    y = X @ generator.normal(size=20) + generator.normal(size=n_rows)
    study = fw.Study(X, y, path=path, progress=False)
    for alpha in np.geomspace(0.1, 1e4, 20):
        study.add(f"ridge {alpha:.3g}", Ridge(alpha))
    assert len(study.leaderboard().standings) == 20


def resident_bytes(process: psutil.Process) -> int:
    """Over the process and its workers. Pages that they share count once for each."""
    with suppress(psutil.NoSuchProcess):
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    return 0


@click.command(help=__doc__)
@click.argument("sizes", type=int, nargs=-1)
def main(sizes: tuple[int, ...]) -> None:
    print("| rows | seconds | peak GB, all processes | file GB |\n| --- | --- | --- | --- |")
    for n_rows in sizes or (50_000, 500_000):
        with tempfile.TemporaryDirectory() as folder:
            path, start, peak = Path(folder, "study"), time.perf_counter(), 0
            process = multiprocessing.get_context("spawn").Process(target=work, args=(n_rows, path))
            process.start()
            watched = psutil.Process(process.pid)
            while process.is_alive():
                peak = max(peak, resident_bytes(watched))
                time.sleep(0.02)
            assert process.exitcode == 0
            seconds, size = time.perf_counter() - start, path.stat().st_size
        print(f"| {n_rows:,} | {seconds:.0f} | {peak / 1e9:.2f} | {size / 1e9:.2f} |")


if __name__ == "__main__":
    main()
