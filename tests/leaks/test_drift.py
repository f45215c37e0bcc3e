import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import foldwise as fw
from foldwise.analyses.audit.compute import drift_by_column
from tests.models import table


def rows(seed, n_rows=300):
    X, _ = table(n_rows, seed)
    return X.assign(town=np.random.default_rng(seed).choice(["Ulm", "Bonn"], n_rows))


@pytest.fixture(scope="module")
def study():
    return fw.Study(rows(0), table(300)[1], repeats=1, n_jobs=1)


def test_rows_from_the_same_source_show_no_drift(study):
    audit = study.audit(rows(1)[["town", *"dcba"]])
    assert audit.findings == []
    assert audit.drift.interval[0] < 0.5 < audit.drift.interval[1]


def test_a_shifted_column_is_named_with_its_auc_and_its_range(study):
    new = rows(1).assign(b=lambda each: each["b"] + 1.5)
    audit = study.audit(new)
    assert [each.column for each in audit.findings] == ["b"]
    both = pd.concat([rows(0), new])["b"]
    expected, first = roc_auc_score(np.arange(600) >= 300, both), audit.drift.columns[0]
    assert first.auc == pytest.approx(expected, abs=0.02)
    assert audit.drift.interval[0] < expected < audit.drift.interval[1] + 0.02
    assert first.n_unseen == (new["b"] > rows(0)["b"].max()).sum()
    assert [each.get_text() for each in audit.plot().get_yticklabels()][:2] == ["all columns", "b"]


def test_a_change_that_no_single_column_shows(study):
    new = rows(1).assign(b=lambda each: each["a"])
    assert [(each.kind, each.column) for each in study.audit(new).findings] == [("drift", None)]


def test_a_new_category_is_listed_even_for_a_few_rows(study):
    audit = study.audit(rows(1, 3).assign(town="Kiel"))
    assert "3 new rows have a new category in 'town', such as 'Kiel'" in str(audit)
    assert audit.to_dict()["drift"]["auc"] is None


def test_ids_and_dates_are_always_new_and_so_no_drift():
    both = rows(0, 600).assign(id=range(600), day=pd.date_range("2020", periods=600))
    assert not any(each.has_drifted for each in drift_by_column(both[:300], both[300:]))


def test_the_quick_form_rarely_gives_a_false_alarm():
    halves = ((rows(seed, 60), rows(seed + 100, 60)) for seed in range(100))
    assert sum(any(e.has_drifted for e in drift_by_column(*each)) for each in halves) <= 3


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (rows(1).rename(columns={"a": "z"}), "lacks 'a' and also has 'z'"),
        (rows(1).to_numpy()[:, :3], "the 5 columns of X, and it has 3"),
        (rows(1).assign(a="1,5"), "'a' holds numbers in X"),
        (rows(1)[:0], "no rows"),
    ],
)
def test_unsuitable_new_rows(study, new, cause):
    with pytest.raises(fw.FoldwiseError, match=cause):
        study.audit(new)
