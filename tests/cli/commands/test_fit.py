from pathlib import Path

import pytest

import foldwise as fw

OWN_MODEL = """
from pathlib import Path
from sklearn.linear_model import Ridge

Path("ran").touch()
mine = Ridge()
"""


@pytest.fixture
def study(run):
    run("--study s --model constant --model ridge")


def test_add_with_fewer_columns(study, cli):
    cli("add s blind=ridge --drop x --jobs 1")
    assert cli("compare s blind ridge --json")["verdict"] == "worse"
    look = cli("look s ridge --baseline blind --json")
    assert look["comparison"]["verdict"] == "better"
    assert cli("leaderboard s --json")["tried"] == 3


def test_a_lone_failure_is_an_error(study, cli):
    assert "max_depth" in cli("add s tree:max_depth=-1", 2)


def test_trim(study, cli):
    answer = cli("add s robust=ridge:trim=0.05 --jobs 1 --json")
    assert answer["comparison"]["verdict"] == "better"
    assert cli("compare s robust ridge --json")["difference"] != 0
    sweep = cli("sweep s robust alpha=1,9999 trim=0,0.02 --jobs 1 --json")
    assert sweep["best"]["alpha"] == 1


def test_a_sweep_is_kept_and_can_be_looked_at_later(study, cli):
    sweep = cli("sweep s ridge alpha=1..10000:log5 --keep tuned --plot a.png --jobs 1 --json")
    assert sweep["best"]["alpha"] <= 10
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert cli("sweep s 'ridge: alpha' --json")["best"] == sweep["best"]
    assert cli("compare s 'ridge: alpha = 10000' ridge --json")["verdict"] == "worse"
    assert "model__" not in cli("leaderboard s").stdout
    look = cli("look s tuned --json")
    assert cli("look s tuned --json") == look
    assert len(fw.Study.open("s").holdout.looks) == look["number"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ridge alfa=1,2", "Did you mean 'alpha'"),
        ("rigde alpha=1,2", "Did you mean 'ridge'"),
        ("ridge", "give values"),
        ("ridge alpha=1,2 --keep ridge", "new name"),
        ("ridge alpha=1,2 --plot s", "would overwrite"),
    ],
)
def test_bad_sweeps(study, cli, arguments, message):
    assert message in cli(f"sweep s {arguments}", 2)


def test_a_study_never_runs_the_file_that_it_names(run, cli):
    Path("models.py").write_text(OWN_MODEL)
    run("--study s --drop town --model m=models.py:mine")
    Path("ran").unlink()
    for line in ("look s m", "sweep s m alpha=1,2", "predict s m data.csv"):
        assert "--model 'models.py:mine'" in cli(line, 2)
    assert not Path("ran").exists()
    assert cli("look s m --model models.py:mine --json")["score"] > 0.5


def test_a_data_file_that_moved_or_changed(study, table, cli):
    Path("data.csv").rename("moved.csv")
    assert "--data" in cli("look s ridge", 2)
    table.assign(y=-table["y"]).to_csv("other.csv", index=False)
    assert "other rows" in cli("look s ridge --data other.csv", 2)
    assert "Note" not in cli("look s ridge --data moved.csv").stderr
    table.assign(x=table["x"].abs()).to_csv("data.csv", index=False)
    assert "'ridge' has changed" in cli("predict s ridge data.csv").stderr
