"""Saying why a model failed."""

import re
import traceback
from pathlib import Path

from scipy import sparse

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.folds import Split
from foldwise.data.table import Table, take_rows, to_pandas

_UNSEEN = re.compile(r"unknown categor|unseen label|category not in the training", re.IGNORECASE)
_OWN = str(Path(__file__).parent)
_LONGEST = 800


def explain(error: BaseException, table: Table, split: Split) -> str:
    # XGBoost starts with the time of day, and ends with a native stack trace.
    text = re.sub(r"^\[\d\d:\d\d:\d\d\] ", "", str(error)).partition("Stack trace:")[0]
    text = " ".join(text.split())[:_LONGEST]
    if isinstance(error, FoldwiseError):
        return text
    message = f"{type(error).__name__}: {text}"
    if not _UNSEEN.search(text):
        return message
    columns = _columns_with_new_values(table, split, text)
    where = f"Column {listing(columns, 3)}" if columns else "A column"
    return (
        f"{message.rstrip('.')}. {where} has a category that occurs only in this fold's test "
        "rows. Let the encoder allow that: OneHotEncoder(handle_unknown='ignore') or "
        "OrdinalEncoder(handle_unknown='use_encoded_value', unknown_value=-1)."
    )


def trace(error: BaseException) -> str:
    """The frames that led to the error, without foldwise's own."""
    frames = traceback.extract_tb(error.__traceback__)
    return "".join(traceback.format_list([f for f in frames if not f.filename.startswith(_OWN)]))


def _columns_with_new_values(table: Table, split: Split, text: str) -> list[object]:
    """The columns whose values new to the test rows are best matched by those in the message."""
    if sparse.issparse(table):
        return []
    train, test = (to_pandas(take_rows(table, positions)) for positions in split)
    quoted = text.partition(" in column")[0]
    shares = {}
    for (name, seen), (_, values) in zip(train.items(), test.items(), strict=True):
        new = set(map(str, values.unique())) - set(map(str, seen.unique()))
        named = [re.search(rf"(?<![\w.]){re.escape(value)}(?![\w.])", quoted) for value in new]
        if any(named):
            shares[name] = sum(map(bool, named)) / len(named)
    return [name for name, share in shares.items() if share == max(shares.values())]
