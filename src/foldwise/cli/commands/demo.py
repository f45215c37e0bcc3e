"""`foldwise demo`: the whole method, on a noisy sine wave."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import foldwise as fw
from foldwise.cli.console import Answer, command, say
from foldwise.cli.outputs import save_plot


@command
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="foldwise-demo",
    show_default=True,
    help="The folder for the plots, the animation and the report.",
)
def demo(out: Path) -> Answer:
    """See the whole method on made-up data. It needs no files.

    \b
    Example:
      foldwise demo --out tour
    """
    out.mkdir(parents=True, exist_ok=True)
    texts, data = [], {}
    for step, (key, heading, result) in enumerate(_story(out), start=1):
        say(f"Step {step}: {key} done.")
        texts.append(f"{step}. {heading}\n\n{result}")
        data[key] = result.to_dict()
    texts.append(f"Open {out / 'report.html'}. The plots and the animation are beside it.")
    return Answer("\n\n".join(texts), data | {"folder": str(out)})


def _story(out: Path) -> Iterator[tuple[str, str, Any]]:
    """Each step's key, heading and result."""
    import pandas as pd
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.neighbors import KNeighborsRegressor

    X, y, _, _ = fw.datasets.noisy_sine()
    study = fw.Study(pd.DataFrame(X, columns=["x"]), y, repeats=5)
    say(f"A sine wave with noise and a few extreme values.\n{study}")
    study.add("booster", GradientBoostingRegressor())
    study.add("neighbours", KNeighborsRegressor(n_neighbors=20))
    comparison = study.compare("neighbours")
    yield "comparison", "Is another model really better than the booster?", comparison

    sweep = study.sweep("booster", n_estimators=range(20, 101, 2))
    study.keep("tuned", sweep)
    save_plot(sweep, out / "sweep.png")
    sweep.animate(out / "trees.gif", frames=20)
    yield "sweep", "How many trees? One fit per fold serves every count.", sweep

    search = study.search("neighbours")
    study.keep("tuned neighbours", search)
    save_plot(search, out / "search.png")
    yield "search", "Which settings suit the neighbours? The ranges are built in.", search

    outliers = study.outliers("booster", threshold=1.5)
    save_plot(outliers, out / "outliers.png")
    yield "outliers", "Which rows does the booster predict worst?", outliers

    assert sweep.best is not None
    study.add("trimmed", fw.Trimmed(GradientBoostingRegressor(**sweep.best), fraction=0.05, cv=3))
    comparison = study.compare("trimmed", "tuned")
    yield "trimming", "Does it help to train without such rows?", comparison

    leaderboard = study.leaderboard()
    save_plot(leaderboard, out / "leaderboard.png")
    yield "leaderboard", "Which should you use, after everything tried?", leaderboard

    look = study.holdout.look(str(leaderboard.choice))
    study.report(out / "report.html")
    yield "look", "Does the holdout agree? Its rows were set aside at the start.", look
