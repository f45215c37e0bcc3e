"""Arrays to bytes and back. Nothing here pickles, so reading runs no code."""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array, Rows
from foldwise.data.setup import Setup, SplitRequest

_ROW_ARRAYS = ("target", "groups", "time", "weights")


def to_npy(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def from_npy(data: bytes) -> Array:
    return np.load(io.BytesIO(data), allow_pickle=False)


def encode_predictions(predictions: Predictions) -> tuple[str, bytes]:
    """A layout and raw values: a sweep reads thousands, and `.npy` headers are slow to parse."""
    fields, data = [], []
    for name, values in predictions.arrays.items():
        fields.append(f"{name}:{values.dtype.str}:{values.shape[1] if values.ndim > 1 else 0}")
        data.append(values.tobytes())
    return ",".join(fields), b"".join(data)


def decode_predictions(folds: Sequence[tuple[str, bytes]]) -> Predictions:
    """Lay the folds end to end, keeping the responses that all of them have."""
    runs = groupby(folds, key=itemgetter(0))
    parts = [_decode_alike(layout, [data for _, data in run]) for layout, run in runs]
    return parts[0] if len(parts) == 1 else Predictions.concatenate(parts)


def _decode_alike(layout: str, folds: list[bytes]) -> Predictions:
    (fields, row_bytes), arrays, start = _parse_layout(layout), {}, 0
    views = [(memoryview(data), len(data) // row_bytes) for data in folds]
    for name, dtype, width in fields:
        end = start + dtype.itemsize * max(width, 1)
        joined = bytearray().join([view[n_rows * start : n_rows * end] for view, n_rows in views])
        values, start = np.frombuffer(joined, dtype), end
        arrays[name] = values.reshape(-1, width) if width else values
    return Predictions(**arrays)


@lru_cache
def _parse_layout(layout: str) -> tuple[list[tuple[str, np.dtype[Any], int]], int]:
    texts = (field.split(":") for field in layout.split(","))
    fields = [(name, np.dtype(dtype), int(width)) for name, dtype, width in texts]
    return fields, sum(dtype.itemsize * max(width, 1) for _, dtype, width in fields)


def encode_setup(setup: Setup) -> dict[str, bytes]:
    rows, folds = setup.all_rows, setup.folds
    arrays = {name: getattr(rows, name) for name in _ROW_ARRAYS}
    arrays |= {"holdout": setup.holdout, "tested": folds.tested, "bounds": folds.bounds}
    arrays |= {f"train {fold}": train for fold, train in enumerate(folds.trains)}
    facts = {
        "classes": None if rows.classes is None else rows.classes.tolist(),
        "positive": rows.positive,
        "repeats": folds.repeats,
        "seed": setup.seed,
        "plan": {
            "holdout": setup.request.holdout,
            "cv": setup.request.cv,
            "source": setup.request.source,
        },
        "class_order": setup.class_order,
        "index": [
            _encode_level(setup.index.get_level_values(level), f"index {level}", arrays)
            for level in range(setup.index.nlevels)
        ],
    }
    encoded = {name: to_npy(array) for name, array in arrays.items() if array is not None}
    return encoded | {"facts": json.dumps(facts, default=str).encode()}


def decode_setup(stored: dict[str, bytes]) -> Setup:
    facts = json.loads(stored["facts"])
    arrays = {name: from_npy(data) for name, data in stored.items() if name != "facts"}
    classes = None if facts["classes"] is None else pd.Series(facts["classes"]).to_numpy()
    columns: dict[str, Any] = {name: arrays[name] for name in _ROW_ARRAYS if name in arrays}
    rows = Rows(classes=classes, positive=facts["positive"], **columns)
    holdout, bounds = arrays["holdout"], arrays["bounds"]
    trains = tuple(arrays.get(f"train {fold}") for fold in range(len(bounds) - 1))
    folds = Folds(int((~holdout).sum()), arrays["tested"], bounds, trains, facts["repeats"])
    levels = [
        _decode_level(level, arrays.get(f"index {number}"))
        for number, level in enumerate(facts["index"])
    ]
    index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    request = SplitRequest(*(facts["plan"][name] for name in ("holdout", "cv", "source")))
    order = tuple(facts.get("class_order") or ()) or None
    return Setup(rows, index, holdout, folds, facts["seed"], request, order)


def _encode_level(level: pd.Index, name: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Put numbers and dates into `arrays`; other labels go into the JSON that is returned."""
    facts = {"name": level.name}
    if isinstance(level.dtype, pd.DatetimeTZDtype):
        facts["zone"] = str(level.tz)
        level = level.tz_convert(None)
    if isinstance(level.dtype, np.dtype) and level.dtype.kind != "O":
        arrays[name] = level.to_numpy()
        return facts
    return facts | {"labels": level.astype(object).where(level.notna(), None).tolist()}


def _decode_level(facts: dict[str, Any], array: Array | None) -> pd.Index:
    name = tuple(facts["name"]) if isinstance(facts["name"], list) else facts["name"]
    level = pd.Index(facts["labels"] if array is None else array, name=name)
    if "zone" in facts:
        level = level.tz_localize("UTC")
        with suppress(KeyError, ValueError):  # Not every zone has a name; the instants are kept.
            level = level.tz_convert(facts["zone"])
    return level
