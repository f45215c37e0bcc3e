import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager
from matplotlib.figure import Figure

from foldwise.plots.text import LETTERS_PER_INCH, fit, name_ticks


@given(st.text(max_size=200), st.integers(1, 2))
def test_fitted_text_keeps_to_its_room(text, lines):
    fitted = fit(text, 2, lines).split("\n")
    assert len(fitted) <= lines
    assert all(line.isprintable() and len(line) <= 2 * LETTERS_PER_INCH for line in fitted)


@pytest.mark.parametrize("lines", [1, 2])
def test_a_long_name_keeps_both_ends(lines):
    fitted = fit("booster " + "with many words " * 9 + "depth 7", 2, lines)
    assert fitted.startswith("booster")
    assert fitted.endswith("depth 7")


def test_names_that_differ_in_the_middle_stay_apart():
    ax = Figure().add_subplot()
    name_ticks(ax.yaxis, [0, 1], [f"{'a' * 50}{middle}{'b' * 50}" for middle in "xy"], 2)
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 2


@pytest.mark.filterwarnings("error")
def test_other_scripts_raise_no_glyph_warning():
    if not any("Last Resort" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("this matplotlib has no stand-in font")
    ax = Figure().add_subplot()
    name_ticks(ax.yaxis, [0, 1], ["模型", "मॉडल"], 2)
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["模型", "मॉडल"]
