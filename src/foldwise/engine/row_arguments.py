"""Check the arguments of a study's methods that have a value for each row."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from foldwise.data.columns import RowArguments
from foldwise.data.errors import FoldwiseError
from foldwise.data.rows import Array
from foldwise.engine.arguments import read_share
from foldwise.engine.masks import Ignore, drawn_from
from foldwise.engine.session import Session


def read_ignore(session: Session, ignore: Any) -> Ignore:
    if ignore is None:
        return None
    if isinstance(ignore, numbers.Real | str):
        return read_share(ignore, "ignore") or None
    return _columns(session).mask(ignore, "ignore")[session.setup.positions]


def read_fit_rows(session: Session, fit_rows: Any) -> Array | None:
    if fit_rows is None:
        return None
    mask = _columns(session).mask(fit_rows, "fit_rows")
    _refuse_outliers(session, mask, "fit_rows")
    return mask


def check_fit_params(session: Session, fit_params: Any) -> None:
    for name, value in fit_params.items() if isinstance(fit_params, Mapping) else ():
        _columns(session).check_order(value, f"fit_params[{name!r}]")
        if str(name).endswith("sample_weight") and np.shape(value) == session.setup.holdout.shape:
            weights = np.asarray(value)
            _refuse_outliers(session, weights == weights.min(), name)


def _refuse_outliers(session: Session, mask: Array, name: str) -> None:
    outside_holdout = mask[session.setup.positions]
    if drawn_from(session, ~outside_holdout) or drawn_from(session, outside_holdout):
        raise FoldwiseError(
            f"This {name} comes from study.outliers(), which has seen the targets of the test "
            "rows, so the scores would mislead. Use fw.Trimmed(model, fraction=...), which finds "
            "the outliers within each training fold."
        )


def _columns(session: Session) -> RowArguments:
    return RowArguments(len(session.setup.holdout), session.setup.index)
