"""Check the small arguments of a study's methods."""

import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foldwise.data import limits
from foldwise.data.columns import is_finite_number, is_whole
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message

_LONGEST_NAME = 500


def check_name(name: Any) -> None:
    if not isinstance(name, str):
        raise FoldwiseError(
            f"A candidate's name comes first and is text, not a {type(name).__name__}, as in "
            "study.add('ridge', model)."
        )
    if not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise FoldwiseError(
            f"{name[:60]!r} cannot be a name. Give one line of up to {_LONGEST_NAME} printable "
            "characters."
        )


def read_margin(margin: Any) -> float | None:
    if margin is not None and not (is_finite_number(margin) and margin >= 0):
        raise FoldwiseError(
            f"margin is {margin!r}. Give the largest difference in score that does not matter "
            "to you: a number, 0 or more."
        )
    return None if margin is None else float(margin)


def read_scorings(scoring: Any) -> list[Any]:
    """One scoring or a list of them, as a list. None is the study's own."""
    if isinstance(scoring, Mapping | set | frozenset) or (
        isinstance(scoring, list | tuple) and not scoring
    ):
        raise FoldwiseError(
            "scoring must be one scorer, or a list whose first one decides, such as ['mae', 'r2']."
        )
    return list(scoring) if isinstance(scoring, list | tuple) else [scoring]


def read_share(share: Any, name: str) -> float:
    if not is_finite_number(share) or not 0 <= share <= 0.5:
        raise FoldwiseError(f"{name} is {share!r}. Give a share of the rows from 0 to 0.5.")
    return float(share)


def read_n_iter(n_iter: Any) -> int | None:
    if n_iter is None:
        return None
    if not is_whole(n_iter) or n_iter < 1:
        template = "{n_iter} is {given!r}. Give the number of settings to try: 1 or more."
        raise FoldwiseError(message(template, given=n_iter))
    limits.check_count(n_iter, limits.SWEEP_VALUES, "settings in a search", "Try fewer.")
    return int(n_iter)


def read_time_budget(seconds: Any) -> float | None:
    if seconds is not None and not (is_finite_number(seconds) and seconds > 0):
        template = "{time_budget} is {given!r}. Give a number of seconds above 0."
        raise FoldwiseError(message(template, given=seconds))
    return None if seconds is None else float(seconds)


def read_n_jobs(n_jobs: Any) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        template = "{jobs} is {given!r}. Give a number of cores, or -1 for all."
        raise FoldwiseError(message(template, given=n_jobs))
    return int(n_jobs or 1)


def read_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise FoldwiseError(f"path is {path!r}. Give the name of a file.")
    return Path(path).expanduser()


def merge_parameters(*mappings: Any) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for each in mappings:
        if not isinstance(each, Mapping) or not all(isinstance(name, str) for name in each):
            raise FoldwiseError(
                "Give a sweep's values as keywords or as a dict by parameter name, as in "
                "study.sweep('base', {'max_depth': range(2, 9)})."
            )
        if twice := merged.keys() & each.keys():
            raise FoldwiseError(f"The parameter {twice.pop()!r} is given twice. Give it once.")
        merged |= each
    return merged
