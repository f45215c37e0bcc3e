"""Commands that rebuild a stored study's models, after the study or its data have changed."""

import pandas as pd
import pytest


@pytest.fixture
def tuned(run, cli):
    run("--model constant --model ridge --study a.study")
    cli("sweep a.study ridge alpha=1,30 --keep tuned --keep-values all --jobs 1")
    return cli("predict a.study tuned data.csv --jobs 1 --json")["predictions"]


@pytest.mark.parametrize("line", ["predict a.study tuned data.csv", "look a.study tuned"])
def test_a_removed_model_stays_removed(cli, tuned, line):
    cli("remove a.study ridge")
    cli(f"{line} --jobs 1")
    names = [each["name"] for each in cli("leaderboard a.study --json")["standings"]]
    assert "tuned" in names
    assert "ridge" not in names


def test_a_name_that_has_another_model_now_keeps_it(cli, tuned):
    tree = cli("add a.study ridge=tree --jobs 1 --json")["comparison"]
    assert cli("predict a.study tuned data.csv --jobs 1 --json")["predictions"] == tuned
    assert cli("compare a.study ridge --json")["difference"] == tree["difference"]


def test_an_outdated_model_passes_no_gate(run, cli, table):
    table.assign(x=table["y"] + 0.2 * table["x"][::-1].to_numpy()).to_csv("data.csv", index=False)
    run("--model constant --model leaky=ridge --study a.study --allow x")
    cli("compare a.study leaky --require better")
    table.to_csv("data.csv", index=False)
    board = run("--model constant --model tree --study a.study --json")["leaderboard"]
    assert (board["winner"], list(board["outdated"])) == ("tree", ["leaky"])
    assert "the data differ" in cli("compare a.study leaky --require better", 1).stdout


def test_a_model_on_fewer_columns_leaves_the_others_up_to_date(run, cli, table):
    run("--model ridge --study a.study")
    assert cli("add a.study few=ridge --drop town --jobs 1 --json")["leaderboard"]["outdated"] == {}
    table[["x"]].to_csv("new.csv", index=False)
    cli("predict a.study few new.csv --out out.csv --jobs 1")
    assert len(pd.read_csv("out.csv")) == len(table)
    assert cli("leaderboard a.study --json")["outdated"] == {}
