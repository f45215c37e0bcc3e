import io

import pandas as pd
import pytest

import foldwise as fw
from foldwise.cli import tuning

QUICK = "--folds 3 --study s.study"


def predictions(cli, name):
    return pd.read_csv(io.StringIO(cli(f"predict s.study {name} data.csv --jobs 1").stdout))["y"]


def test_search_draws_from_ranges_and_keeps_a_blend_that_predicts_after_a_restart(cli, run, table):
    run(f"--model tree {QUICK}")
    line = "search s.study tree max_features=0.5..1.0 ccp_alpha=0.001..1:log min_samples_leaf=2,5,9"
    found = cli(f"{line} --n-iter 8 --keep tuned --plot p.png --jobs 1 --json")
    settings = pd.DataFrame(trial["parameters"] for trial in found["trials"])
    assert settings.nunique().to_dict() == {
        "max_features": 8,
        "ccp_alpha": 8,
        "min_samples_leaf": 3,
    }
    assert settings["ccp_alpha"].median() < 0.1
    assert cli("search s.study 'tree: search' --json")["best"] == found["best"]
    weights = fw.Study.open("s.study").weights("tuned")
    expected = sum(weight * predictions(cli, f"'{name}'") for name, weight in weights.items())
    assert predictions(cli, "tuned").tolist() == pytest.approx(expected.tolist())


def test_search_without_values_uses_the_stock_models_space(cli, run):
    run(f"--model kernel --model tree {QUICK}")
    assert set(cli("search s.study kernel --n-iter 2 --jobs 1 --json")["best"]) == {
        "alpha",
        "kernel__gamma",
    }
    assert "no built-in space for DecisionTreeRegressor" in cli("search s.study tree", 2)
    assert "would replace that model" in cli("search s.study kernel --keep tree", 2)
    assert "ran out before one trial" in cli(
        "search s.study tree max_depth=1,2 --time-budget 1e-9", 2
    )


def test_blend_takes_no_fit_and_best_names_the_leaderboards_choice(cli, run, fits):
    run(f"--model constant --model tree --model linear {QUICK}")
    fits.clear()
    assert cli("compare s.study best --json")["challenger"] == "linear"
    assert cli("blend s.study mix --json")["weights"]["linear"] > 0.7
    assert cli("blend s.study two tree best --weights 3,1 --json")["weights"]["tree"] == 0.75
    assert cli("blend s.study best tree constant --weights equal --json")["weights"]["tree"] == 0.5
    assert cli("compare s.study best --json")["challenger"] == "best"
    assert fits == []
    assert "needs the members" in cli("blend s.study no --weights 1,2", 2)
    assert "would replace that model" in cli("blend s.study tree", 2)


def test_a_plain_run_ends_with_a_blend_and_one_with_models_does_not(cli, run):
    plain = cli("run data.csv --target y --drop id --repeats 1 --folds 2 --jobs 1 --json")
    assert sum(plain["leaderboard"]["weights"]["blend"].values()) == pytest.approx(1)
    assert run("--model linear --model tree --json")["leaderboard"]["tried"] == 2


def test_tune_searches_the_stock_models_and_its_best_predicts(cli, table, fits, monkeypatch):
    # A few settings of each end the searches, so that the test does not depend on the clock.
    monkeypatch.setattr(
        tuning, "_TUNED", dict.fromkeys(("lightgbm", "extra_trees", "splines"), (1, 2))
    )
    line = "run data.csv --target y --drop id --folds 2 --tune 500 --study s.study --jobs 1 --json"
    first = cli(line)
    assert list(fw.Study.open("s.study").searches) == [f"{name}: search" for name in tuning._TUNED]
    fits.clear()
    assert (cli(line), fits) == (first, [])
    for name in ("best", "'lightgbm: search #1'"):
        assert predictions(cli, name).corr(table["y"]) > 0.8
    assert fits == []


def test_tune_with_given_models_searches_those_that_have_a_space(run):
    result = run(f"--model constant --model knn --tune 500 {QUICK}")
    assert "'constant' has no built-in space" in result.stderr
    assert list(fw.Study.open("s.study").searches) == ["knn: search"]
    assert "foldwise search" in run("--model constant --tune 5", 2)


def test_best_is_refused_while_candidates_are_outdated(cli, run, table):
    run(f"--model linear --model tree {QUICK}")
    table.assign(x=table["x"] ** 3).to_csv("data.csv", index=False)
    cli("add s.study tree --jobs 1")
    assert "on other data: 'linear'" in cli("predict s.study best data.csv", 2)
    run(f"--model linear --model tree {QUICK}")
    assert len(predictions(cli, "best")) == 150
