"""Saying why a model failed."""

import traceback
from pathlib import Path
from typing import Any

from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from foldwise.data.errors import FoldwiseError, listing
from foldwise.data.predictions import Failure
from foldwise.data.table import as_table, to_pandas
from foldwise.fitting.adapters import adapter_of

_OWN_FOLDER = Path(__file__).parent
_LONGEST = 800
_ABOUT_TEXT = ("could not convert string to float", "dtypes must be int", "for data must be int")
"""How scikit-learn, LightGBM and XGBoost refuse a column of text."""


def failure_of(error: BaseException, fold: int) -> Failure:
    frames = traceback.extract_tb(error.__traceback__)
    others = [frame for frame in frames if not Path(frame.filename).is_relative_to(_OWN_FOLDER)]
    trace = "".join(traceback.format_list(others))
    return Failure(fold, _explain(error), trace, isinstance(error, TypeError))


def _explain(error: BaseException) -> str:
    text = " ".join(adapter_of(error).error_text(error).split())[:_LONGEST]
    if isinstance(error, FoldwiseError):
        return text
    text = f"{type(error).__name__}: {text}"
    if any(each in text for each in _ABOUT_TEXT):
        return (
            f"{text.rstrip('.')}. The model needs numbers, so put an encoder in a pipeline before "
            "it, such as make_column_transformer((OneHotEncoder(), text_columns), "
            "remainder='passthrough')."
        )
    if not (columns := _columns_with_new_categories(error)):
        return text
    return (
        f"{text.rstrip('.')}. Column {listing(columns, 3)} has a category that occurs only in "
        "this fold's test rows. Let the encoder allow that: OneHotEncoder(handle_unknown='ignore') "
        "or OrdinalEncoder(handle_unknown='use_encoded_value', unknown_value=-1)."
    )


def _columns_with_new_categories(error: BaseException) -> list[Any]:
    """If an encoder's `transform` raised the error, the columns with values that are new to it."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        encoder, X = frame.f_locals.get("self"), frame.f_locals.get("X")
        is_encoder = isinstance(encoder, OneHotEncoder | OrdinalEncoder)
        if is_encoder and frame.f_code.co_name == "transform":
            categories = getattr(encoder, "categories_", ())
            columns = zip(to_pandas(as_table(X)).items(), categories, strict=False)
            return [name for (name, values), known in columns if not values.isin(known).all()]
    return []
