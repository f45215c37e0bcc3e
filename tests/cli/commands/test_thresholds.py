import pandas as pd
import pytest


@pytest.fixture
def study(cli):
    cli("run labels.csv --target label --drop id --repeats 2 --model linear --study s.study")


def test_the_costs_choose_a_threshold_that_reaches_the_predictions(cli, study):
    result = cli("thresholds s.study linear --fp-cost 1 --fn-cost 9 --keep tuned --json")
    threshold = result["best"]["threshold"]
    assert threshold < 0.4
    cli("predict s.study tuned labels.csv --out classes.csv")
    cli("predict s.study linear labels.csv --proba --out chances.csv")
    flagged = pd.read_csv("chances.csv")["label_yes"] >= threshold
    assert list(pd.read_csv("classes.csv")["label"] == "yes") == list(flagged)

    costs = "--scoring cost:fp=1,fn=9"
    assert (
        cli(f"compare s.study tuned {costs} --json")["interval"] == result["comparison"]["interval"]
    )
    assert "cost per row" in cli(f"look s.study tuned {costs}").stdout
    assert "AUC" in cli(f"leaderboard s.study {costs} --scoring auc").stdout
    cli(f"report s.study r.html {costs}")


def test_bad_flags_are_refused(cli, study):
    assert "both" in cli("thresholds s.study linear --fp-cost 1", 2)
    assert "both" in cli("thresholds s.study linear --fp-cost 1 --fn-cost 2 --scoring f1", 2)
    assert "above 0" in cli("thresholds s.study linear --fp-cost inf --fn-cost 2", 2)
    assert "--scoring f1" in cli("thresholds s.study linear --scoring auc", 2)
    assert "replace that model" in cli("thresholds s.study linear --keep linear", 2)
