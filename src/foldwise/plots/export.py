"""Figures that go straight to a file. Pyplot never hears of them, and the user's style is kept."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# The browser draws the text, in any script. The salt makes the same plot the same file.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "foldwise"}


@contextmanager
def private_axes(width: float, height: float) -> Iterator[Axes]:
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure((width, height), layout="constrained").add_subplot()


def svg_of(draw: Callable[[Axes], object], width: float, height: float) -> bytes:
    """The plot without its title, for a page that gives it a heading."""
    file = io.BytesIO()
    with private_axes(width, height) as ax:
        draw(ax)
        if len([panel for panel in ax.figure.axes if panel.get_title()]) == 1:
            ax.set_title("")
        assert isinstance(ax.figure, Figure)
        ax.figure.savefig(file, format="svg", dpi=170, metadata={"Date": None})
    return file.getvalue()
