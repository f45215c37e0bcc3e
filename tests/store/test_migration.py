"""Studies that release 0.1.0 wrote can be continued. Never rewrite those files."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_absolute_error

import foldwise as fw
from foldwise.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:This study was started by")

FOLDER = Path(__file__).parent / "formats"
STEPS = np.arange(60)
X = pd.DataFrame({"a": STEPS % 7, "b": STEPS % 5, "c": STEPS % 11}, dtype=float)
y = X["a"] + X["b"] / 2 + STEPS % 4
COMMANDS = (
    "run data.csv --target y --model constant --model ridge --model knn --repeats 2 "
    "--study a.study",
    "sweep a.study ridge alpha=0.1,1,10,1000 --keep tuned --keep-values all",
    "look a.study tuned",
)


class Subsampled(RegressorMixin, BaseEstimator):
    def __init__(self, alpha=1.0, random_state=None):
        self.alpha, self.random_state = alpha, random_state

    def fit(self, X, y):
        rows = np.random.RandomState(self.random_state).permutation(len(X))[:25]
        self.ridge_ = Ridge(self.alpha).fit(X.iloc[rows], y.iloc[rows])
        return self

    def predict(self, X):
        return self.ridge_.predict(X)


def start(features=X, **options):
    scorer = make_scorer(lambda a, b: mean_absolute_error(a, b), greater_is_better=False)
    return fw.Study(
        features, y, path="a.study", cv=3, repeats=3, scoring=scorer, n_jobs=1, **options
    )


def script():
    """This is how version-1-script.study was made."""
    study = start().add("ridge", Ridge(50)).add("random", Subsampled())
    study.add("some", Ridge(), features=["a", "b"], fit_rows=STEPS > 3)
    race = study.sweep("random", alpha=[0.1, 1.0, 3.0, 1e5], race=True)
    study.keep("tuned", race, values="all").blend("mix", ["tuned", "ridge"], weights=[2, 1])
    study.ablate("some", ["b"])
    for looked_at in ("ridge", "mix", race):
        study.holdout.look(looked_at)
    study.holdout.record("mix", -1.0)
    study.notes["author"] = "anyone"
    return study


def commands(*lines):
    """With `COMMANDS`, this is how version-1-command.study was made."""
    X.assign(y=y).to_csv("data.csv", index=False)
    for line in lines:
        result = CliRunner().invoke(main, shlex.split(f"{line} --jobs 1 --json"))
        assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def state(study):
    board = study.leaderboard()
    looks = [(look.number, look.spent, look.score) for look in study.holdout.looks]
    scores = board.to_frame()["score"].round(8).to_dict()
    return scores, board.tried, board.outside_scores, looks, list(study.sweeps), dict(study.notes)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def old(name):
    return Path(shutil.copyfile(FOLDER / f"version-1-{name}.study", "a.study"))


def version():
    with closing(sqlite3.connect("a.study")) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("freed", [None, "sweeps", "all"])
def test_rerunning_the_script_spends_no_look_and_adds_no_candidate(freed):
    old("script")
    before = state(fw.Study.open("a.study"))
    assert (before[1], len(before[3]), version()) == (8, 3, 2)
    if freed:
        fw.Study.open("a.study").free(freed)
    assert state(script()) == before
    assert state(script()) == before


def test_a_kept_blend_is_fitted_once_its_sources_are_added_again():
    old("script")
    study = start().add("ridge", Ridge(50)).add("random", Subsampled())
    continued = study.fit("mix").predict(X)
    np.testing.assert_allclose(continued, script().fit("mix").predict(X))
    assert study.holdout.look("random").number == 1 + sum(e.spent for e in study.holdout.looks[:3])


def test_seeds_vary_only_once_that_is_asked_for():
    old("script")
    with pytest.warns(fw.FoldwiseWarning, match="vary_seeds=True"):
        shared = start().add("random", Subsampled()).scores("random")
    varied = start(vary_seeds=True).add("random", Subsampled()).scores("random")
    assert not np.allclose(shared, varied)
    np.testing.assert_array_equal(start().add("random", Subsampled()).scores("random"), varied)


def test_changed_data_show_when_a_model_is_added_again():
    old("script")
    board = start(X.assign(c=0.0)).add("ridge", Ridge(50)).leaderboard()
    assert set(board.outdated) == {
        "random",
        "random: alpha",
        "tuned",
        "mix",
        "some",
        "some: without",
    }


def test_the_command_line_continues_its_study():
    old("command")
    before = state(fw.Study.open("a.study"))
    assert before[1:2] + before[4:] == (8, ["ridge: model__alpha"], {})
    predicted = commands("predict a.study tuned data.csv")["predictions"]
    assert commands("look a.study tuned")["number"] == 1
    assert state(fw.Study.open("a.study")) == before
    again = commands(*COMMANDS, "predict a.study tuned data.csv")["predictions"]
    np.testing.assert_allclose(pd.DataFrame(again), pd.DataFrame(predicted))
    assert state(fw.Study.open("a.study")) == before


def test_a_read_only_file_opens_and_stays_as_it_is():
    path = old("script")
    content = path.read_bytes()
    path.chmod(0o444)
    study = fw.Study.open(path)
    read_only = state(study)
    assert study.report("r.html").exists()
    with pytest.raises(fw.StoreError, match="read-only"):
        study.notes["a"] = 1
    assert path.read_bytes() == content
    path.chmod(0o644)
    assert state(fw.Study.open(path)) == read_only


def test_a_kill_during_the_migration_leaves_the_old_file():
    content = old("script").read_bytes()
    code = """if True:
        import os, foldwise as fw
        from foldwise.store import store
        migrate = store.migrate
        def migrate_and_die(database, in_place):
            database.read("PRAGMA cache_size = 1")  # So that the changes reach the file.
            migrate(database, in_place)
            os._exit(9)
        store.migrate = migrate_and_die
        fw.Study.open("a.study")
    """
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    assert Path("a.study-journal").exists()
    assert (version(), Path("a.study").read_bytes()) == (1, content)
    assert fw.Study.open("a.study").leaderboard().tried == 8


def test_data_that_change_after_the_migration_outdate_only_those_who_saw_them():
    old("script")
    assert start(vary_seeds=True).add("random", Subsampled()).leaderboard().outdated == {}
    board = start(X.assign(c=0.0)).leaderboard()
    assert board.to_frame().index.tolist() == ["some", "some: without = b"]


def test_a_refused_reopening_does_not_migrate():
    content = old("script").read_bytes()
    with pytest.raises(fw.StoreError, match="Nothing was changed"):
        start(holdout=0.3)
    assert Path("a.study").read_bytes() == content


def test_a_refused_run_leaves_the_old_file_as_it_was():
    before = (path := old("command")).read_bytes()
    X.assign(y=y).iloc[:-5].to_csv("fewer.csv", index=False)
    result = CliRunner().invoke(main, f"run fewer.csv --target y --model constant --study {path}")
    assert "Nothing was changed" in " ".join(result.output.split())
    assert path.read_bytes() == before
