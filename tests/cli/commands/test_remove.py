def test_a_model_fitted_on_a_column_since_dropped_is_pointed_out_and_can_be_removed(run, cli):
    run("--study s --model linear --model constant")
    assert "do not rank: 'linear', 'constant'" in run("--study s --drop x --model constant").stderr
    assert cli("remove s linear --json")["names"] == ["constant"]
    assert cli("leaderboard s --json")["tried"] == 2
    assert "'constant'" in cli("remove s linear", 2)
