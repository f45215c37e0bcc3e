import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.study import session_of
from tests.models import table

X, y = table()


def execute(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        for statement in statements:
            connection.execute(statement)


def cut_to(length):
    return lambda path: path.write_bytes(path.read_bytes()[:length])


def someone_elses(path):
    path.unlink()
    execute(path, "PRAGMA journal_mode = WAL", "CREATE TABLE record (name)")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        *[(cut_to(length), "cut short") for length in (1, 50, 5000, -4096, -10)],
        (someone_elses, "another program's SQLite"),
        (lambda path: path.write_text("a,b\n1,2\n"), "not a foldwise study"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "version 99.*Upgrade"),
    ],
)
def test_a_file_that_is_not_a_usable_study_is_refused_and_left_untouched(spoil, words, tmp_path):
    path = tmp_path / "s.study"
    fw.Study(X, y, path=path).add("m", Ridge())
    spoil(path)
    before = contents(tmp_path)
    for opening in (fw.Study.open, lambda path: fw.Study(X, y, path=path)):
        with pytest.raises(fw.StoreError, match=words):
            opening(path)
    assert contents(tmp_path) == before


def test_paths_that_hold_no_study(tmp_path):
    with pytest.raises(fw.StoreError, match="no study at"):
        fw.Study.open(tmp_path / "s")
    with pytest.raises(fw.StoreError, match="does not exist"):
        fw.Study(X, y, path=tmp_path / "nowhere" / "s")
    with pytest.raises(fw.StoreError, match="Name a study file"):
        fw.Study(X, y, path=tmp_path)
    assert contents(tmp_path) == {}
    (tmp_path / "s").touch()
    with pytest.raises(fw.StoreError, match="empty"):
        fw.Study.open(tmp_path / "s")


READ_ONLY = """
import os, sys, numpy as np, foldwise as fw
X, y = np.arange(50.0)[:, None], np.sin(np.arange(50))
study = fw.Study(X, y, repeats=1, path="s")
for name in (1, 2):
    study.add_predictions(str(name), [y[test] / (name + 1) for _, test in study.folds])
study.outliers(fraction=0.1), study.compare("2")
os.chmod("s", 0o444), os.chmod(".", 0o555)
before = open("s", "rb").read()
if os.geteuid() == 0:  # Permissions do not bind root.
    os.setgid(65534), os.setuid(65534)
for path in ("s", "new"):
    try:
        fw.Study(X, y, repeats=1, path=path)
    except fw.StoreError as error:
        print(error)
opened = fw.Study.open("s")
print(opened.compare("2", ignore=opened.outliers(fraction=0.2).mask).verdict)
print(os.listdir(), open("s", "rb").read() == before)
"""


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions")
def test_a_read_only_folder_is_refused_for_writing_and_can_be_read():
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run(
            [sys.executable, "-c", READ_ONLY], cwd=folder, capture_output=True, text=True
        )
        Path(folder).chmod(0o700)
    assert run.stderr == ""
    old, new, *reading = run.stdout.splitlines()
    assert "read-only" in old
    assert "read-only" in new
    assert reading == ["None", "['s'] True"]


def test_after_a_full_disk_the_same_call_does_the_rest(tmp_path, fits):
    X, y = table(2000)
    study = fw.Study(X, y, repeats=2, path=tmp_path / "s").add("m", Ridge())
    pages = (tmp_path / "s").stat().st_size // 4096
    session_of(study).store._database.read(f"PRAGMA max_page_count = {pages + 15}")
    with pytest.raises(fw.StoreError, match="disk is full"):
        study.sweep("m", alpha=[2, 3, 4])
    session_of(study).store._database.read(f"PRAGMA max_page_count = {10**6}")
    fits.clear()
    resumed = study.sweep("m", alpha=[2, 3, 4]).to_frame()
    assert 0 < len(fits) < 30
    whole = fw.Study(X, y, repeats=2).add("m", Ridge()).sweep("m", alpha=[2, 3, 4]).to_frame()
    np.testing.assert_array_equal(resumed[["score", "low"]], whole[["score", "low"]])
