import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
QUICK = "--model constant --model ridge"


def save(frame):
    frame.to_csv("data.csv", index=False)


def test_a_sound_table_has_no_findings(cli):
    assert cli("audit data.csv --target y --json")["findings"] == []


def test_a_copy_cannot_be_allowed(run, table):
    save(table.assign(total=2 * table["y"]))
    assert "--drop total" in run(f"{QUICK} --allow total", 2)
    run(f"{QUICK} --drop total")


@pytest.mark.parametrize("flags", ["", "--drop who"])
def test_an_entity_stops_the_run_until_it_is_settled(run, table, flags):
    owner = np.arange(150) // 3
    save(table.assign(who=[f"P{n}" for n in owner], y=table["y"][owner].to_numpy()))
    error = run(f"{QUICK} {flags} --study a.study", 2)
    assert "use --groups who. Otherwise use --allow who." in error
    assert run(f"{QUICK} --groups who --json")["findings"] == []
    [finding] = run(f"{QUICK} {flags} --allow who --json")["findings"]
    assert (finding["column"], finding["is_allowed"]) == ("who", True)


def test_a_random_walk_names_time_and_takes_a_gap(run, cli, table):
    save(table.assign(day=pd.date_range("2020", periods=150), y=RANDOM.normal(size=150).cumsum()))
    assert "--time day" in run(QUICK, 2)
    [finding] = cli("audit data.csv --target y --drop id --json")["findings"]
    assert "--time day" in finding["remedy"]
    assert "a gap of 7D" in run(f"{QUICK} --time day --gap 7D --window 60D").stderr
    assert "--gap" in run(f"{QUICK} --time day --gap 200D", 2)
    assert "need --time" in run(f"{QUICK} --gap 7D", 2)
    run(f"{QUICK} --time day --groups town --new-rows later")


def test_duplicates_can_be_left_out(run, table):
    save(pd.concat([table, table]).assign(id=range(300)))
    assert "--skip-duplicates" in run(QUICK, 2)
    assert "Study of 150 rows" in run(f"{QUICK} --skip-duplicates").stderr
    assert "Study of 300 rows" in run(f"{QUICK} --allow duplicates").stderr


def test_drift_is_reported_by_audit_and_by_predict(run, cli, table, tmp_path):
    run("--model ridge --study a.study")
    assert "unlike" not in cli("predict a.study ridge data.csv --jobs 1").stderr
    table.assign(x=table["x"] + 2).to_csv("new.csv", index=False)
    assert "unlike the training rows in 'x'" in cli("predict a.study ridge new.csv --jobs 1").stderr
    audit = cli("audit a.study new.csv --plot drift.png --jobs 1 --json")
    assert [each["column"] for each in audit["findings"]] == ["x"]
    assert (tmp_path / "drift.png").stat().st_size > 1000
    table[["town"]].to_csv("new.csv", index=False)
    assert "needs 'x'" in cli("audit a.study new.csv", 2)


def test_run_ends_with_the_leaderboards_choice_and_the_next_step(run, cli):
    run("--model constant --model tree --study a.study")
    cli("sweep a.study tree min_samples_leaf=3,5 --jobs 1")
    result = run("--model constant --model tree --model ridge --tune 1 --study a.study")
    first, last = (line for line in result.stdout.splitlines() if line.startswith("Use "))
    assert first.split('"')[1] == last.split('"')[1]
    assert "foldwise look STUDY best" in result.stderr
