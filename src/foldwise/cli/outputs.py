"""The files that commands write."""

import io
import os
from pathlib import Path
from typing import Any

from foldwise.cli.console import Answer, say
from foldwise.cli.terms import FLAG_TERMS
from foldwise.data.errors import FoldwiseError
from foldwise.data.writing import write_file


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if output is None:
        return
    for kept in filter(None, inputs):
        linked = output.exists() and kept.exists() and output.samefile(kept)
        if linked or output.resolve() == kept.resolve():
            raise FoldwiseError(f"Writing {output} would overwrite {kept}. Choose another name.")
    if not output.parent.is_dir():
        raise FoldwiseError(f"Cannot write {output}: there is no folder {output.parent}.")
    if not output.exists() and not os.access(output.parent, os.W_OK):
        raise FoldwiseError(f"Cannot write {output}: its folder is read-only.")


def check_not_a_model(study: Any, name: str | None) -> None:
    """A blend, or a value that is kept, may not take the name of a model that was added."""
    from foldwise.study import session_of

    if name and (named := session_of(study).store.names.get(name)) and named.added:
        raise FoldwiseError(f"Keeping it as {name!r} would replace that model. Choose a new name.")


def check_picture(file: Path | None) -> None:
    if file and file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise FoldwiseError(f"The name of the plot must end in .png, .svg or .pdf: {file}")


def answer_with_plot(result: Any, plot: Path | None) -> Answer:
    if plot:
        save_plot(result, plot)
        say(f"Wrote {plot}.")
    return Answer(result.to_text(FLAG_TERMS), result.to_dict())


def save_plot(result: Any, file: Path) -> None:
    from matplotlib import pyplot

    pyplot.switch_backend("agg")  # A command opens no window.
    figure = result.plot().figure
    picture = io.BytesIO()
    figure.savefig(picture, format=file.suffix[1:].lower(), dpi=120, bbox_inches="tight")
    pyplot.close(figure)
    write_file(file, picture.getvalue())
