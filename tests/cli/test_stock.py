import pickle

import numpy as np
import pandas as pd
import pytest

from foldwise.cli.specs import Spec
from foldwise.cli.stock import STOCK, date_parts
from foldwise.data.errors import FoldwiseError

STEP = np.arange(80)
X = pd.DataFrame(
    {
        "size [m]": np.where(STEP % 9 == 0, np.nan, STEP),
        "town": np.array(["a", "b", np.nan, "c"] * 20, dtype=object),
        "day": pd.date_range("2024-01-01", periods=80).where(STEP % 7 > 0),
        "whole": STEP,
        "unseen number": np.nan,
        "unseen text": np.array([np.nan] * 80, dtype=object),
    }
)
NEW = X.iloc[[5, 75]].assign(
    **{"town": "new", "whole": [5.5, 75], "unseen number": 1.0, "unseen text": "z"}
)
QUICK = {
    "catboost": ":iterations=20,verbose=0,allow_writing_files=False",
    "forest": ":n_estimators=9",
    "lightgbm": ":n_estimators=9,n_jobs=1,verbose=-1",
    "xgboost": ":n_estimators=9,n_jobs=1",
}


@pytest.mark.parametrize("name", STOCK)
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_stock_models_take_text_dates_gaps_and_unseen_values(name, task):
    pytest.importorskip(STOCK[name].module)
    spec = Spec.parse(name + QUICK.get(name, ""))
    if (name, task) in {("lasso", "classification"), ("logistic", "regression")}:
        with pytest.raises(FoldwiseError, match=f"not for {task}"):
            spec.build(X, task)
        return
    y = STEP if task == "regression" else (STEP >= 40).astype(int)
    low, high = pickle.loads(pickle.dumps(spec.build(X, task))).fit(X, y).predict(NEW)
    assert low == high if name == "constant" else low < high


def test_date_parts():
    dates = pd.DataFrame({"day": pd.to_datetime(["1970-02-01 12:00", None])})
    np.testing.assert_equal(date_parts(dates), [[31.5, 2, 6, 12], [np.nan] * 4])
