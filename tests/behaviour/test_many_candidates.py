"""What makes a long study quick and small changes no result."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw
from foldwise.engine import scoring
from foldwise.fitting import Recipe
from foldwise.fitting.parallel.probes import code_of, is_library_code
from foldwise.store import Store
from tests.models import shifted, table

X, y = table(400)


def test_comparing_each_as_it_is_added_gives_the_intervals_of_a_fresh_reader(tmp_path):
    study, random = fw.Study(X, y, repeats=1, path=tmp_path / "s"), np.random.default_rng(0)
    for number in range(160):
        study.add_predictions(str(number), shifted(study, y, random.normal(size=len(y))))
        if number % 20 == 19:
            latest = [study.compare(str(number), other) for other in ("0", "1")]
    reader = fw.Study.open(tmp_path / "s")
    for result in latest:
        fresh = reader.compare("159", result.baseline)
        assert (fresh.interval, fresh.probability) == (result.interval, result.probability)


def test_effects_that_do_not_fit_in_memory_are_worked_out_again(monkeypatch):
    def results():
        study = fw.Study(X, y, repeats=1).add("base", Ridge(100)).add("m", Ridge(3))
        study.compare("m")
        frame = study.sweep("base", alpha=[1, 10, 30, 300, 1000]).to_frame()
        study.add("m", Ridge(3, max_iter=7)).free()  # The same predictions under another key.
        return frame, study.compare("m").interval

    frame, interval = results()
    monkeypatch.setattr(scoring, "_MOST_BYTES_OF_EFFECTS", 0)
    monkeypatch.setattr(scoring, "_SMALL", 0)
    again = results()
    pd.testing.assert_frame_equal(again[0], frame)
    assert again[1] == interval


def test_quick_folds_are_committed_together(monkeypatch, tmp_path):
    from foldwise.data.predictions import TimedPredictions
    from foldwise.store import fold_writer

    store, clock = Store(tmp_path / "s"), iter(np.arange(1, 1000) / 1000)
    monkeypatch.setattr(fold_writer, "perf_counter", lambda: next(clock))
    writer = fold_writer.FoldWriter(store)
    for fold in range(5):
        writer.put(fold, {"key": TimedPredictions(np.zeros(1))})
    assert store.stored_folds("key") == {0}
    writer.put(5, {"key": TimedPredictions(np.zeros(1), seconds=1.0)})
    assert store.stored_folds("key") == set(range(6))


@pytest.mark.parametrize("function", [lambda rows: rows, partial(np.clip, min=0)])
def test_code_that_may_be_the_users_is_checked_in_every_job(function):
    assert is_library_code(code_of(Recipe(Ridge())))
    assert not is_library_code(
        code_of(Recipe(make_pipeline(FunctionTransformer(function), Ridge())))
    )
