"""python -m benchmarks.search --help

The peers are not dependencies of foldwise. Install optuna and flaml beside it. AutoGluon is best
kept in an environment of its own, from which `run autogluon` needs only click besides.
"""

import warnings

import click
from threadpoolctl import threadpool_limits

from benchmarks.search import cache, models, peers, summary
from benchmarks.search.samples import TABLES, samples

_OPTUNA_GOES_ON = 2.1
_SHARE_OF_OPTUNA, _SHARE_OF_AUTOGLUON = 0.5, 0.38
"""The budgets. That of --tune leaves room for `predict`, which fits the final model."""
_LONGEST_TUNE = 30


def _ours():
    from benchmarks.search import ours

    return ours


def _seconds(peer, model, sample):
    if (result := cache.read(peer, model, sample)) is None:
        raise click.UsageError(f"This takes its budget from {peer}, so run that first.")
    return result["seconds"]


def _half_of_optuna(sample, model):
    return _SHARE_OF_OPTUNA * _seconds("optuna", model, sample)


def _tune(sample, model):
    seconds = min(_LONGEST_TUNE, _SHARE_OF_AUTOGLUON * _seconds("autogluon", model, sample))
    return _ours().command_line(sample, "--tune", str(seconds))


SEARCHES = {
    "optuna": lambda s, m: peers.optuna(
        s, m, _OPTUNA_GOES_ON if s.table in TABLES["report"] else 1
    ),
    "random": peers.random_search,
    "flaml": lambda s, m: peers.flaml(s, m, _half_of_optuna(s, m)),
    "foldwise": lambda s, m: _ours().search_cv(s, m, _half_of_optuna(s, m)),
    "foldwise-defaults": lambda s, m: _ours().search_cv(s, m, built_in=True),
}
COMMANDS = {
    "autogluon": lambda s, _: peers.autogluon(s),
    "run": lambda s, _: _ours().command_line(s),
    "run-tune": _tune,
}

_half = click.option("--half", type=click.Choice(list(TABLES)), default="report", show_default=True)


@click.group()
def main():
    """The final model's loss on new rows. FOLDWISE_DATA names the tables' folder."""


@main.command()
@click.argument("tools", nargs=-1, required=True, type=click.Choice([*SEARCHES, *COMMANDS]))
@_half
@click.option("--model", "names", multiple=True, type=click.Choice(models.NAMES))
@click.option("--rows", multiple=True, type=int, help="Only samples of this size.")
@click.option("--draws", type=click.IntRange(1), default=3, help="At most so many of each size.")
@click.option("--again", is_flag=True, help="Replace the cached results.")
def run(tools, half, names, rows, draws, again):
    """Run the tools on the samples that they have no cached result for."""
    chosen = [s for s in samples(half) if s.draw < draws and s.n_rows in (rows or [s.n_rows])]
    for tool in tools:
        for sample in chosen:
            for model in (names or models.NAMES) if tool in SEARCHES else ["stock"]:
                if again or not cache.read(tool, model, sample):
                    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                        result = (SEARCHES | COMMANDS)[tool](sample, model)
                    cache.write(tool, model, sample, result)
                    click.echo(f"{tool} {model} {sample.name}: {result['seconds']:.1f} s")


@main.command()
@_half
@click.option("--by", type=click.Choice(["rows", "table"]), help="Split the results.")
def show(half, by):
    """Print the cached results."""
    chosen = samples(half)
    for model in models.NAMES:
        table = summary.against("optuna", model, list(SEARCHES)[1:], chosen, by)
        _print(f"{model}, against Optuna's 50 trials", table, summary.time_to_match(model, chosen))
    _print(
        "Against AutoGluon", summary.against("autogluon", "stock", list(COMMANDS)[1:], chosen, by)
    )


@main.command()
@click.option("--draws", type=click.IntRange(2), default=60, show_default=True)
def noise(draws):
    """Measure false verdicts and optimism on a target of pure noise."""
    from benchmarks.search.noise import report_noise

    with threadpool_limits(1):
        click.echo(report_noise(draws).round(4).to_string())


def _print(title, *tables):
    texts = (table.round(2).to_string() for table in tables if len(table))
    click.echo("\n".join([title, *texts, ""]))


if __name__ == "__main__":
    main()
