"""Saying what a file was taken to be, before any time is spent on it."""

from collections.abc import Iterator
from typing import Any

from foldwise.cli.files.checks import spelled_twice
from foldwise.cli.files.dataset import Dataset
from foldwise.data.errors import listing, notice

_HEADINGS = {"number": "numbers", "text": "categories", "date": "dates"}


def column_uses(dataset: Dataset) -> dict[str, Any]:
    """For each column: its role, its kind if it is a feature, or "left out"."""
    uses = dict.fromkeys(dataset.columns, "left out")
    uses |= {name: dataset.kinds[name].name for name in dataset.features}
    return uses | {name: role for role, name in dataset.roles.items()}


def describe(dataset: Dataset) -> str:
    return "\n".join(_lines(dataset))


def _lines(dataset: Dataset) -> Iterator[str]:
    yield f"Read {len(dataset.values):,} rows of {len(dataset.columns):,} columns."
    uses = column_uses(dataset)
    for use in (*dataset.roles, *_HEADINGS, "left out"):
        names = [name for name in uses if uses[name] == use]
        if names:
            yield f"  {_HEADINGS.get(use, use)}: {listing(names, 30)}"
    for name, kind in dataset.kinds.items():
        if kind.unit:
            yield f"  {name!r} is in {kind.unit}."
        if kind.name == "date":
            dates = dataset.values[name]
            yield f"  {name!r} runs from {dates.min().date()} to {dates.max().date()}."


def notice_suspect_columns(dataset: Dataset) -> None:
    for name in dataset.features:
        column = dataset.values[name]
        if name in dataset.ids:
            notice(f"{name!r} looks like a row id. If it is, use --drop {name!r}.")
        elif dataset.kinds[name].name == "text" and (pair := spelled_twice(column)):
            notice(f"In {name!r}, {pair[0]!r} and {pair[1]!r} count as different categories.")
