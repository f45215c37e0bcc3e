"""A file's columns in their roles: features, target, groups, time and weights."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.cli.files.checks import check_labels, check_no_total, looks_like_id, notice_unseen
from foldwise.cli.files.columns import NUMBER, VERBATIM, Kind, read_columns
from foldwise.cli.files.delimited import read_delimited
from foldwise.cli.files.dialect import Dialect
from foldwise.cli.files.names import (
    check_not_below_header,
    find_column,
    matching_columns,
    which_named,
)
from foldwise.cli.files.typed import read_parquet, read_workbook
from foldwise.data.errors import FoldwiseError, listing, notice

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns. Each field is a flag of the command line."""

    target: str
    drop: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    groups: str | None = None
    time: str | None = None
    weight: str | None = None
    skip_missing_target: bool = False
    skip_duplicates: bool = False
    allow: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table to learn from, indexed by line."""

    values: pd.DataFrame
    kinds: dict[str, Kind]
    roles: dict[str, str]
    """The column for each of "target", "groups", "time" and "weight" that has one."""
    features: list[str]
    columns: list[str]
    """All the file's columns, those left out included."""
    ids: list[str]
    """The columns that look like a row id."""
    left_out: pd.DataFrame
    """The cells of the columns that were dropped, as they were read."""

    @property
    def target(self) -> pd.Series:
        return self.values[self.roles["target"]]

    def column(self, role: str) -> pd.Series | None:
        return self.values[self.roles[role]] if role in self.roles else None


def read_dataset(path: Path, dialect: Dialect, roles: Roles) -> Dataset:
    """Read a training file. Every column with no other role is a feature."""
    with _naming(path):
        cells, dialect = _read_cells(path, dialect, [*roles.text, *filter(None, [roles.groups])])
        names = list(cells.columns)
        if not matching_columns(roles.target, names):
            check_not_below_header(roles.target, cells)
        special = _special_columns(roles, names)
        others = {*special.values(), *find_columns(roles.drop, names)}
        used = [name for name in names if name not in others]

        known = dict.fromkeys(find_columns(roles.text, names), VERBATIM)
        if "groups" in special:
            known.setdefault(special["groups"], Kind("text"))
        if "weight" in special:
            known[special["weight"]] = NUMBER
        wanted = list(dict.fromkeys([*special.values(), *used]))
        values, kinds = read_columns(cells[wanted], dialect, known)
        values = _complete_rows(values, special, roles.skip_missing_target)
        _check_roles(values, special, kinds)
        used = [name for name in used if values[name].notna().any()]
        if not used:
            raise FoldwiseError("No column with values is left to predict from.")
    others = {name for role, name in special.items() if role != "time"}
    ids = [name for name in names if name not in others and looks_like_id(cells[name])]
    if roles.skip_duplicates:
        values = _without_duplicates(values, [name for name in values if name not in ids])
    left_out = cells.loc[values.index, [name for name in names if name not in wanted]]
    return Dataset(values, kinds, special, used, names, ids, left_out)


def _without_duplicates(values: pd.DataFrame, compared: list[str]) -> pd.DataFrame:
    if (is_copy := values.duplicated(compared)).any():
        notice(f"Left out {_lines(values.index[is_copy])} as duplicates of earlier rows.")
    return values[~is_copy]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any error about its content."""
    try:
        yield
    except FoldwiseError as error:
        raise FoldwiseError(f"{path}: {error}") from error


def _read_cells(
    path: Path, dialect: Dialect, as_text: Collection[str]
) -> tuple[pd.DataFrame, Dialect]:
    """The cells by line: numbers where a column is plainly numeric, and otherwise text.

    The columns named in `as_text` stay as they were written, so that 007 does not become 7.
    """
    if path.suffix.lower() in _PARQUET:
        cells = read_parquet(path, dialect)
    elif path.suffix.lower() in _WORKBOOKS:
        cells = read_workbook(path, dialect, as_text)
    else:
        cells, dialect = read_delimited(path, dialect, as_text)
    names = cells.columns
    if names.has_duplicates:
        raise FoldwiseError(
            f"More than one column is named {listing(names[names.duplicated()].unique())}. Rename "
            "them; or, if the names are on a later line or on none, use --skip-rows or --no-header."
        )
    return cells, dialect


def find_columns(given: Sequence[str], names: list[str]) -> list[str]:
    """Columns named one by one, or several to a flag with commas between."""
    split = [[each] if matching_columns(each, names) else each.split(",") for each in given]
    return [find_column(name, names) for parts in split for name in parts]


def _special_columns(roles: Roles, names: list[str]) -> dict[str, str]:
    given = {role: getattr(roles, role) for role in ("target", "groups", "time", "weight")}
    special = {role: find_column(name, names) for role, name in given.items() if name is not None}
    for role, name in special.items():
        if role != "target" and name == special["target"]:
            raise FoldwiseError(f"Column {name!r} cannot be both --target and --{role}.")
    return special


def _complete_rows(values: pd.DataFrame, special: dict[str, str], skip: bool) -> pd.DataFrame:
    target = special["target"]
    lacking = values[target].isna()
    if skip and lacking.any() and not lacking.all():
        notice(f"Left out {_lines(values.index[lacking])} with no target.")
        values = values[~lacking]
    for role, name in special.items():
        lines = values.index[values[name].isna()]
        if len(lines):
            remedy = ", or leave those rows out with --skip-missing-target" * (role == "target")
            raise FoldwiseError(
                f"The --{role} column {name!r} is empty, or marked as missing, in "
                f"{_lines(lines)}. Fill it in{remedy}. If a mark such as NA is a real value, use "
                f"--text {name!r}."
            )
    return values


def _lines(lines: pd.Index) -> str:
    if len(lines) == 1:
        return f"1 row (line {lines[0]})"
    return f"{len(lines):,} rows (lines {listing(lines.tolist(), 5)})"


def _check_roles(values: pd.DataFrame, special: dict[str, str], kinds: dict[str, Kind]) -> None:
    target = special["target"]
    if kinds[target].name == "date":
        raise FoldwiseError(f"The target {target!r} holds dates. It needs numbers or classes.")
    if kinds[target].name == "number":
        check_no_total(values[target])
    elif not kinds[target].verbatim:
        check_labels(values[target])
    if "time" in special and kinds[special["time"]].name == "text":
        raise FoldwiseError(
            f"The --time column holds text such as {values[special['time']].iloc[0]!r}. It needs "
            "numbers, or dates such as 2024-01-31."
        )


def read_new_rows(
    path: Path, dialect: Dialect, training: Dataset, ids: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rows to predict, typed as the training file's were, and their id columns as written."""
    with _naming(path):
        texts = [name for name in training.features if training.kinds[name].name != "number"]
        texts += ids or training.ids
        if dialect.header is False:
            # Without the target, the columns after it are one place further left.
            places = np.flatnonzero(which_named(training.columns, texts))
            texts = [str(place - shift) for place in places for shift in (0, 1)]
        cells, dialect = _read_cells(path, dialect, texts)
        if dialect.header is False:
            cells.columns = _names_by_position(cells.shape[1], training)
        names = list(cells.columns)
        absent = [name for name in training.features if len(matching_columns(name, names)) != 1]
        if absent:
            raise FoldwiseError(
                f"The model needs {listing(absent)}, which it lacks. It has {listing(names)}."
            )
        features = cells[[find_column(name, names) for name in training.features]]
        features = features.set_axis(training.features, axis=1)
        values, _ = read_columns(features, dialect, training.kinds)
        notice_unseen(values, training.values)
        ids = ids or [name for name in training.ids if matching_columns(name, names)][:1]
        return values, cells[find_columns(ids, names)]


def _names_by_position(count: int, training: Dataset) -> list[str]:
    without_target = [name for name in training.columns if name != training.roles["target"]]
    for names in (training.columns, without_target):
        if len(names) == count:
            return names
    raise FoldwiseError(
        f"It has {count} columns and no header. It needs the training file's "
        f"{len(training.columns)} in their order, with or without the target."
    )
