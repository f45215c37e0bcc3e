import io
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from foldwise.analyses.standings import Standing

NAMES = ["$a^$", "_tree", "<script>"]
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(150, 3)), columns=["$x^$", "_y", "z"])
Y = 2 * X["$x^$"] + np.abs(X["_y"]) + RANDOM.standard_t(3, 150) / 2


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def study():
    study = fw.Study(X, Y, repeats=2, n_jobs=1)
    models = [Ridge(), DecisionTreeRegressor(max_depth=3), Ridge(alpha=50)]
    for name, model in zip(NAMES, models, strict=True):
        study.add(name, model)
    return study


@pytest.fixture(scope="module")
def depths(study):
    return study.sweep("_tree", max_depth=[4, -1, 1, 2, 3, 5])


@pytest.fixture(scope="module")
def grid(study):
    return study.sweep("_tree", min_samples_leaf=[20, 1, 5], max_depth=[None, -1, 2, 4])


def drawn(ax, label):
    """The artist that the key calls so. Saving first shows that all its text can be drawn."""
    ax.figure.savefig(io.BytesIO(), format="svg")
    [artist] = [each for each in ax.get_children() if each.get_label() == label]
    return artist


def points(ax):
    """Every scattered point, from the top row down."""
    scatters = [each for each in ax.collections if hasattr(each, "get_sizes")]
    found = np.concatenate([each.get_offsets() for each in scatters])
    return found[np.argsort(found[:, 1])]


def intervals(ax):
    lines = [s for each in ax.collections for s in getattr(each, "get_segments", list)()]
    return [line[:, 0] for line in sorted(lines, key=lambda line: line[0, 1])]


def row_names(ax):
    ax.figure.savefig(io.BytesIO(), format="svg")
    return [label.get_text() for label in ax.get_yticklabels()]


def test_a_comparison_shows_each_fold_the_mean_the_interval_and_the_margin(study):
    result = study.compare("_tree", margin=0.01)
    ax, folds = result.plot(), study.scores("_tree") - study.scores("$a^$")
    np.testing.assert_allclose(drawn(ax, "fold").get_offsets()[:, 1], folds)
    assert drawn(ax, "mean").get_ydata()[0] == pytest.approx(folds.mean())
    band = drawn(ax, "interval")
    assert (band.get_y(), band.get_y() + band.get_height()) == pytest.approx(result.interval)
    assert drawn(ax, "margin").get_ydata()[0] == 0.01


def test_an_unbounded_interval_fills_the_plot_and_a_missing_one_is_not_drawn(study):
    result = study.compare("_tree")
    ax = replace(result, interval=(-np.inf, np.inf), fold_differences=(0.1,)).plot()
    assert drawn(ax, "unbounded interval").get_height() == pytest.approx(np.ptp(ax.get_ylim()))
    assert not replace(result, interval=(np.nan, np.nan)).plot().patches


def test_a_leaderboard_shows_names_differences_and_intervals_in_order(study):
    board = study.leaderboard()
    ax, frame = board.plot(), board.to_frame()
    assert set(NAMES) <= set(row_names(ax))
    np.testing.assert_allclose(points(ax)[:, 0], frame["difference"])
    ends = frame.loc[frame["low"] < frame["high"], ["low", "high"]]
    np.testing.assert_allclose(intervals(ax), ends)


@pytest.mark.parametrize("size", [None, (5, 3)])
def test_two_hundred_long_names_and_a_hopeless_one_stay_readable(study, size):
    differences = [*np.linspace(0.05, -0.049, 199), -5]
    rows = [
        Standing(f"{'long name ' * 9}{place}", 0.5 + d, d, d - 0.01, d + 0.01)
        for place, d in enumerate(differences)
    ]
    names = {"baseline": rows[100].name, "contenders": [row.name for row in rows[:5]]}
    board = replace(study.leaderboard(), standings=tuple(rows), **names)
    ax = board.plot(size and Figure(size, layout="constrained").add_subplot())
    assert any(name.endswith(" 100") for name in row_names(ax))
    assert len(points(ax)) == 200
    assert -0.15 < ax.get_xlim()[0] < -0.059
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert ax.get_position().width > 0.4


def test_a_lone_candidate_is_one_point():
    ax = fw.Study(X, Y, repeats=1, n_jobs=1).add("a", Ridge()).leaderboard().plot()
    assert (row_names(ax), points(ax).tolist()) == (["a"], [[0, 0]])


def test_outside_scores_stand_against_cross_validated_ones(study):
    board = replace(study.leaderboard(), outside_scores={"$a^$": 0.9, "_tree": 0.4})
    ax = board.plot_outside()
    expected = [[study.scores("_tree").mean(), 0.4], [study.scores("$a^$").mean(), 0.9]]
    np.testing.assert_allclose(points(ax), expected)
    assert {text.get_text() for text in ax.texts} == {"$a^$", "_tree"}


@pytest.mark.parametrize(("kind", "column"), [("difference", "difference"), ("t", "paired_t")])
def test_a_curve_is_sorted_and_marks_the_best_and_the_failed(depths, kind, column):
    ax, frame = depths.plot(kind=kind), depths.to_frame().sort_values("max_depth")
    np.testing.assert_allclose(drawn(ax, "measured").get_xydata(), frame[["max_depth", column]])
    assert drawn(ax, "best").get_offsets()[0, 0] == depths.best["max_depth"]
    assert list(drawn(ax, "failed").get_xdata()) == [-1]


def test_a_curve_shows_its_band_smoothing_plateau_and_stopped_values(depths):
    smoothed = tuple(depths.baseline_score + depth / 100 for depth in [4, -1, 1, 2, 3, 5])
    plateau = ({"max_depth": 3}, {"max_depth": 4}, {"max_depth": 5})
    curve = replace(depths.curve, smoothed=smoothed, plateau=plateau)
    trials = list(depths.record.trials)
    trials[2] = replace(trials[2], stopped_after=1)
    stopped = replace(depths.record, trials=trials)
    ax = replace(depths, curve=curve, record=stopped).plot()
    x, y = drawn(ax, "smoothed").get_data()
    np.testing.assert_allclose(y, x / 100)
    assert (drawn(ax, "plateau").get_x(), drawn(ax, "plateau").get_width()) == (3, 2)
    assert list(drawn(ax, "stopped").get_xdata()) == [1]
    edge = drawn(ax, "95% interval").get_paths()[0].vertices
    assert set(edge[edge[:, 0] == 4, 1]) == {depths.standings[0].low, depths.standings[0].high}


def test_only_values_spread_by_factors_get_a_log_axis(study, depths):
    assert study.sweep("$a^$", alpha=[0.01, 1, 100]).plot().get_xscale() == "log"
    assert depths.plot().get_xscale() == "linear"


def test_an_ablation_is_points_with_intervals(study):
    sweep = study.ablate("$a^$", list(X))
    ax, frame = sweep.plot(), sweep.to_frame().sort_values("difference", ascending=False)
    assert row_names(ax) == frame["without"].tolist()
    assert points(ax)[0, 0] == pytest.approx(frame["difference"].iloc[0])
    np.testing.assert_allclose(intervals(ax)[0], frame[["low", "high"]].iloc[0])


def test_a_heat_map_has_each_value_under_its_labels(grid):
    ax = grid.plot()
    across, up = [label.get_text() for label in ax.get_xticklabels()], row_names(ax)
    assert (across, up) == (["1", "5", "20"], ["None", "-1", "2", "4"])

    def place(setting):
        return across.index(str(setting["min_samples_leaf"])), up.index(str(setting["max_depth"]))

    cells = ax.collections[0].get_array().filled(np.nan).T
    shown = [cells[place(setting)] for setting in grid.grid.settings]
    np.testing.assert_allclose(shown, grid.to_frame()["difference"])
    assert tuple(drawn(ax, "best").get_offsets()[0]) == place(grid.best)
    assert drawn(ax, "failed").get_offsets().tolist() == [[0, 1], [1, 1], [2, 1]]


def test_a_plateau_of_two_cells_is_outlined(grid):
    plateau = tuple({"min_samples_leaf": leaf, "max_depth": None} for leaf in (1, 5))
    ax = replace(grid, curve=replace(grid.curve, plateau=plateau)).plot()
    edges = np.array(drawn(ax, "plateau").get_segments())
    assert len(edges) == 6
    assert (edges.min((0, 1)).tolist(), edges.max((0, 1)).tolist()) == ([-0.5, -0.5], [1.5, 0.5])


def test_the_3d_scatter_has_every_scored_value(grid):
    ax = grid.plot(kind="3d")
    drawn(ax, "best")
    expected = grid.to_frame()["difference"].dropna()
    np.testing.assert_allclose(np.sort(ax.collections[0].get_array()), np.sort(expected))


@pytest.mark.parametrize("make", [Figure.add_subplot, lambda f: f.add_axes((0.1, 0.1, 0.4, 0.8))])
def test_outliers_are_drawn_within_the_given_axes(study, make):
    result, ax = study.outliers(fraction=0.05), make(Figure())
    room = ax.get_position().frozen().padded(1e-9)
    assert result.plot(ax) is ax
    residuals = (Y - study.predictions("$a^$"))[result.mask]
    np.testing.assert_allclose(drawn(ax, "outliers").get_offsets()[:, 1], residuals)
    box = ax.figure.axes[1]
    np.testing.assert_allclose(drawn(box, "outliers").get_offsets()[:, 1], Y[result.mask])
    assert np.median(Y[~study.holdout.mask]) in [line.get_ydata()[0] for line in box.lines]
    assert all(room.contains(*xy) for each in (ax, box) for xy in each.get_position().corners())


def test_outliers_of_classes_show_the_counts():
    labels = np.where(Y > 2, "$high^$", "_low")
    study = fw.Study(X, labels, repeats=1, holdout=None, n_jobs=1).add("a", LogisticRegression())
    counts = study.outliers().plot().figure.axes[1]
    widths = [bar.get_width() for bar in counts.containers[0]]
    shown = dict(zip(row_names(counts), widths, strict=True))
    assert shown == pd.Series(labels).value_counts().to_dict()


def test_a_look_shows_both_intervals(study):
    look, alone = study.holdout.look("_tree"), study.holdout.look("$a^$")
    expected = [look.validation_interval, look.comparison.interval]
    np.testing.assert_allclose(intervals(look.plot()), expected)
    np.testing.assert_allclose(points(alone.plot())[:, 0], [alone.validation_score, alone.score])


def test_a_look_at_a_sweep_shows_both_curves(study, depths, grid):
    look = study.holdout.look(depths)
    ax, frame = look.plot(), look.to_frame().sort_values("max_depth")
    for label, column in ("holdout", "holdout"), ("cross-validation", "validation"):
        np.testing.assert_allclose(drawn(ax, label).get_ydata(), frame[f"{column}_difference"])
    look = study.holdout.look(study.ablate("$a^$", list(X)))
    shown = drawn(look.plot(), "holdout").get_offsets()[:, 0]
    np.testing.assert_allclose(shown, look.curves.holdout)
    look = study.holdout.look(grid)
    cells = look.plot().collections[0].get_array().filled(np.nan)
    np.testing.assert_allclose(np.sort(cells, axis=None), np.sort(look.curves.holdout))


def test_a_film_has_a_moving_frame_for_each_value_and_leaves_no_trace(depths, tmp_path):
    before = dict(matplotlib.rcParams.copy())
    with Image.open(depths.animate(tmp_path / "a.gif", feature="$x^$")) as gif:
        assert gif.n_frames == 5
        first = np.array(gif.convert("RGB"))
        gif.seek(4)
        assert (first != np.array(gif.convert("RGB")))[100:].any()  # Below the caption.
    assert not pyplot.get_fignums()
    assert dict(matplotlib.rcParams.copy()) == before


@pytest.mark.parametrize(("name", "cause"), [("no/a.gif", "Cannot write"), ("a.study", "in .gif")])
def test_a_film_refuses_a_bad_path(depths, tmp_path, name, cause):
    with pytest.raises(fw.FoldwiseError, match=cause):
        depths.animate(tmp_path / name, feature="z")
    assert not list(tmp_path.iterdir())


def test_wrong_axes_are_refused(depths, grid):
    for wrong in ("t", Figure(), Figure().subplots(2)):
        with pytest.raises(fw.FoldwiseError, match="one matplotlib Axes"):
            depths.plot(wrong)
    with pytest.raises(fw.FoldwiseError, match="projection='3d'"):
        grid.plot(Figure().add_subplot(), kind="3d")
    with pytest.raises(fw.FoldwiseError, match="2-D"):
        grid.plot(Figure().add_subplot(projection="3d"))
