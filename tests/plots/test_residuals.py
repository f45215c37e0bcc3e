import numpy as np
from matplotlib.figure import Figure

from foldwise.plots.export import svg_of
from foldwise.plots.residuals import class_losses, residuals


def test_very_many_rows_make_a_small_plot_that_keeps_the_extremes():
    random = np.random.default_rng(0)
    prediction, error = random.normal(size=400_000), random.standard_t(3, 400_000)
    drawn = []

    def draw(ax):
        residuals(ax, prediction + error, prediction, np.abs(error) > 4, "title")
        drawn.extend(np.concatenate([each.get_offsets()[:, 1] for each in ax.collections]))

    assert len(svg_of(draw, 4, 3)) < 400_000
    assert len(drawn) <= 5_000
    np.testing.assert_allclose([min(drawn), max(drawn)], [error.min(), error.max()])


def test_rare_classes_share_a_row_and_every_row_is_counted():
    labels = np.repeat(np.arange(30), np.arange(1, 31))
    ax = Figure().add_subplot()
    class_losses(ax, labels, np.ones(len(labels)), labels == 0, "title")
    counts = ax.figure.axes[1]
    everyone, outliers = ([bar.get_width() for bar in bars] for bars in counts.containers)
    assert everyone == [*range(30, 21, -1), sum(range(22))]
    assert outliers == [0] * 9 + [1]
    assert counts.get_yticklabels()[-1].get_text() == "(21 more)"
