import pickle

import numpy as np
import pandas as pd
import pytest
from dateutil.tz import tzoffset
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge

import foldwise as fw
from tests.models import labelled, table

INDEXES = [
    pd.RangeIndex(60),
    pd.Index([f"é{i}" for i in range(60)], name="id"),
    pd.date_range("2020-03-01", periods=60, tz="Europe/Berlin"),
    pd.MultiIndex.from_product([list("abc"), range(20)], names=["site", "visit"]),
]
OPTIONS = [
    {},
    {"groups": list("abcdefghijklmno") * 4},
    {"time": pd.date_range("2021-01-01", periods=60), "cv": 3},
    {"sample_weight": np.linspace(0, 2, 60), "holdout": None},
]


@settings(max_examples=8)
@given(
    st.sampled_from(INDEXES),
    st.sampled_from(OPTIONS),
    st.sampled_from([None, ("no", "yes"), (False, True), (0, 1, 3)]),
)
def test_a_reopened_study_equals_the_live_one(tmp_path_factory, index, options, labels):
    X, y = labelled(60, labels) if labels else table(60)
    model, parameter = (LogisticRegression(), "C") if labels else (Ridge(), "alpha")
    path = tmp_path_factory.mktemp("study") / "s"
    options = options | {"task": "classification" if labels else None}
    live = fw.Study(X.set_axis(index), y.set_axis(index), repeats=2, path=path, **options)
    live.keep("k", live.add("m", model).sweep("m", **{parameter: [0.1, 2.0, 30.0]}), "all")
    if live.holdout.mask.any():
        live.holdout.look("k")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("load", "loads"):
            patch.delattr(pickle, name)
        opened = fw.Study.open(path)
        for read in (
            str,
            lambda s: s.compare("k", ignore=0.1),
            lambda s: s.leaderboard(),
            lambda s: s.sweeps[f"m: {parameter}"].to_dict(),
            lambda s: s.holdout.looks,
            lambda s: s.predictions("k").to_csv(),
            lambda s: s.outliers(fraction=0.05).to_frame().to_csv(),
            lambda s: [np.concatenate(fold).tolist() for fold in s.folds],
        ):
            assert read(opened) == read(live)


def test_an_index_in_a_zone_with_no_name_keeps_its_instants(tmp_path):
    X, y = table(60)
    index = pd.date_range("2020-03-01", periods=60, tz=tzoffset(None, 7200))
    fw.Study(X.set_axis(index), y.set_axis(index), repeats=1, path=tmp_path / "s").add("m", Ridge())
    assert (fw.Study.open(tmp_path / "s").predictions("m").index == index).all()
