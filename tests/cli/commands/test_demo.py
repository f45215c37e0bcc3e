from pathlib import Path


def test_the_demo_tells_the_story(cli):
    story = cli("demo --out tour --json")
    assert 40 <= story["sweep"]["best"]["n_estimators"] <= 70
    assert story["search"]["best"]["n_neighbors"] > 5
    assert story["leaderboard"]["choice"] != "booster"
    assert story["trimming"]["difference"] > 0
    assert story["look"]["number"] == 1
    starts = {".png": b"\x89PNG", ".gif": b"GIF8", ".html": b"<!do"}
    files = list(Path("tour").iterdir())
    assert {file.suffix for file in files} == set(starts)
    assert all(file.read_bytes().lower().startswith(starts[file.suffix].lower()) for file in files)
