"""Signs that a column or a row is not what it is taken for."""

import numpy as np
import pandas as pd

from foldwise.cli.files.dates import meant_as_dates
from foldwise.cli.files.numbers import meant_as_numbers
from foldwise.data.errors import FoldwiseError, listing, notice
from foldwise.leaks.order import has_id_name

_LEAST_ROWS = 10


def looks_like_id(cells: pd.Series) -> bool:
    """Different in every row, and named like an id, counting up, or a code such as A17."""
    is_named = has_id_name(cells.name)
    if not is_named and (len(cells) < _LEAST_ROWS or cells.dtype.kind == "f"):
        return False
    if not cells.iloc[:100].is_unique or not cells.is_unique:
        return False
    if is_named:
        return True
    if cells.dtype.kind in "iu":
        return cells.notna().all() and cells.min() >= 0 and _counts_up(cells)
    sample = cells.iloc[:100].str.strip().tolist()
    if all(map(str.isdigit, sample)) and cells.str.fullmatch(r"\s*[0-9]{1,18}\s*").all():
        return _counts_up(cells.astype("int64"))
    return not meant_as_numbers(sample) and not meant_as_dates(sample)


def _counts_up(numbers: pd.Series) -> bool:
    return numbers.is_monotonic_increasing or numbers.max() - numbers.min() < len(numbers)


def spelled_twice(labels: pd.Series) -> list[str]:
    """Two values that differ only in letter case or a final period, if there are any."""
    seen: dict[str, str] = {}
    for label in labels.dropna().unique():
        first = seen.setdefault(label.casefold().rstrip("."), label)
        if first != label and len(label) > 1:
            return [first, label]
    return []


def check_labels(target: pd.Series) -> None:
    if pair := spelled_twice(target):
        raise FoldwiseError(
            f"The target has both {pair[0]!r} and {pair[1]!r} (line "
            f"{(target == pair[1]).idxmax()}). Spell each class in one way; or, if these are "
            f"two classes, use --text {target.name!r}."
        )


def check_no_total(target: pd.Series) -> None:
    rest, last = target.iloc[:-1], target.iloc[-1]
    stands_out = len(rest) >= _LEAST_ROWS and abs(last) > rest.abs().max()
    if stands_out and np.isclose(last, rest.sum(), rtol=1e-4, atol=0):
        raise FoldwiseError(
            f"Line {target.index[-1]} looks like a row of totals: its {target.name!r} is the sum "
            "of all those above. Delete that line."
        )


def notice_unseen(new: pd.DataFrame, training: pd.DataFrame) -> None:
    """Many unseen categories suggest another spelling or encoding."""
    texts = [name for name in new if new[name].dtype.kind == "O"]
    unseen = pd.DataFrame({n: new[n].notna() & ~new[n].isin(training[n]) for n in texts})
    if rows := unseen.any(axis=1).sum():
        columns = [name for name in texts if unseen[name].any()]
        line = unseen[columns[0]].idxmax()
        notice(
            f"{rows:,} of {len(new):,} rows have a category that the training file lacks, in "
            f"{listing(columns)}: line {line} has {new[columns[0]][line]!r}. A model cannot know "
            "what that category does, so check the predictions for these rows."
        )
