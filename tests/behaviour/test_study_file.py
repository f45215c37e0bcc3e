"""What happens to a stored study, and to the files that it writes."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score

import foldwise as fw
from tests.models import labelled, shifted, table

X, y = table()
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and devices")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def script(path, repeats):
    study = fw.Study(X, y, path=path, repeats=repeats)
    study.add("mean", DummyRegressor()).add("ridge", Ridge())
    study.keep("tuned", study.sweep("ridge", alpha=[1.0, 10]), values="all").holdout.look("tuned")
    return study


def test_more_repeats_fit_only_the_new_folds(fits):
    script("a.study", 2)
    fits.clear()
    extended = script("a.study", 5)
    assert {fold for _, fold in fits} == set(range(10, 25))
    np.testing.assert_allclose(
        extended.scores("ridge"), cross_val_score(Ridge(), X, y, cv=extended.folds)
    )
    reader, fresh = fw.Study.open("a.study"), script(None, 5)
    boards = (each.leaderboard().to_frame() for each in (reader, fresh))
    pd.testing.assert_frame_equal(*(e.drop(columns=["fit_time", "predict_time"]) for e in boards))
    assert (reader.leaderboard().tried, len(reader.holdout.looks)) == (4, 1)


def test_candidates_that_lack_the_new_repeats_keep_what_they_have():
    first = script("a.study", 2)
    before = first.add_predictions("outside", shifted(first, y, 1.0)).compare("outside", "ridge")
    extended = script("a.study", 5)
    after = extended.compare("outside", "ridge")
    assert after.interval == pytest.approx(before.interval)
    assert "2 of the 5 repeats" in str(after)
    assert "outside" in extended.leaderboard().to_frame().index
    assert len(extended.compare("tuned", "ridge").fold_differences) == 25
    assert extended.report("r.html").exists()
    with pytest.raises(fw.StoreError, match="was 5 x 5 folds and is now 3 x 5"):
        script("a.study", 3)


def copy_another_study_over():
    fw.Study(X, -y, path="b.study", repeats=1).add("mean", DummyRegressor()).add("ridge", Ridge())
    shutil.copyfile("b.study", "a.study")


@pytest.mark.parametrize(
    ("mishap", "named"),
    [
        (lambda: Path("a.study").unlink(), "moved or deleted"),
        (lambda: Path("a.study").rename("b.study"), "moved or deleted"),
        (lambda: Path(shutil.copy("a.study", "b.study")).replace("a.study"), "replaced"),
        (copy_another_study_over, "overwritten"),
        (lambda: Path("a.study").write_text("text"), "overwritten"),
    ],
)
def test_a_file_that_changes_under_an_open_study_is_named(mishap, named):
    study = (
        fw.Study(X, y, path="a.study", repeats=1)
        .add("mean", DummyRegressor())
        .add("ridge", Ridge())
    )
    study.compare("ridge")
    mishap()
    for call in (lambda: study.compare("ridge"), lambda: study.add("new", Ridge(2))):
        with pytest.raises(fw.StoreError, match=named):
            call()


def test_a_study_closes_and_its_results_stay_usable():
    with script("a.study", 1) as study:
        result = study.sweeps["ridge: alpha"]
    study.close()
    with pytest.raises(fw.StoreError, match="closed"):
        study.leaderboard()
    assert str(result) == str(fw.Study.open("a.study").sweeps["ridge: alpha"])


@posix_only
def test_ctrl_c_ends_the_wait_for_a_locked_study(request):
    # A shell starts background jobs with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    study, other = script("a.study", 1), sqlite3.connect("a.study", check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    release = threading.Timer(20, other.rollback)
    release.start()
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        study.notes["a"] = 1
    was_still_locked = other.in_transaction
    release.cancel()
    assert was_still_locked


def test_an_ordered_target_keeps_its_order():
    features, labels = labelled(labels=("low", "middle", "high"))
    order = ["low", "middle", "high"]
    target = labels.astype(pd.CategoricalDtype(order, ordered=True))
    study = fw.Study(features, target, repeats=1, path="a.study").add("m", LogisticRegression())
    plain = fw.Study(features, labels, repeats=1).add("m", LogisticRegression())
    for each in (study, fw.Study.open("a.study")):
        assert each.classes.tolist() == order
        pd.testing.assert_frame_equal(each.predictions("m"), plain.predictions("m")[order])


def command(line, prefix="", **options):
    code = f"{prefix}\nfrom foldwise.cli import main; main()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, "-c", code, *line.split()], check=False, **options)


@pytest.fixture(scope="module")
def made_by_command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("command")
    features, labels = labelled(400, labels=("Łódź", "Kraków"))
    features.assign(town=labels).to_csv(folder / "data.csv", index=False)
    line = "run data.csv --target town --model constant --model linear --repeats 1 --study a.study"
    assert command(line, cwd=folder).returncode == 0
    return folder


@pytest.fixture
def towns(made_by_command):
    shutil.copytree(made_by_command, ".", dirs_exist_ok=True)


@posix_only
@pytest.mark.parametrize(
    "line", ["report a.study out", "predict a.study linear data.csv --proba --out out"]
)
def test_a_write_that_fails_leaves_the_earlier_file_whole(towns, line):
    if "predict" in line:
        assert command(line).returncode == 0  # From here on, nothing is written to the study.
    Path("out").write_text("the earlier file")
    result = command(
        line, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    )
    assert (result.returncode, Path("out").read_text()) == (2, "the earlier file")
    assert sorted(path.name for path in Path().iterdir()) == ["a.study", "data.csv", "out"]


def test_csv_is_utf_8_and_text_is_escaped_on_a_narrow_console(towns):
    narrow = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    predicted = command("predict a.study linear data.csv", **narrow)
    assert (predicted.returncode, set(predicted.stdout.decode().split())) == (
        0,
        {"town", "Łódź", "Kraków"},
    )
    assert command("compare a.study linear --scoring f1 --require better", **narrow).returncode == 0


@posix_only
@pytest.mark.parametrize(
    "line", ["compare a.study linear --require better", "--help", "run --help"]
)
def test_output_to_a_full_device_is_not_a_failed_gate(towns, line):
    with Path("/dev/full").open("w") as full:
        result = command(line, stdout=full)
    assert (result.returncode, b"Traceback" in result.stderr) == (2, False)


def test_an_older_copy_of_the_same_study_does_not_undo_a_look():
    study = (
        fw.Study(X, y, path="a.study", repeats=1)
        .add("mean", DummyRegressor())
        .add("ridge", Ridge())
    )
    shutil.copyfile("a.study", "backup.study")
    study.holdout.look("ridge")
    shutil.copyfile("backup.study", "a.study")
    with pytest.raises(fw.StoreError, match="overwritten"):
        study.holdout.look("ridge")
