"""From the Mercedes-Benz contest's training table to a submission file.

python examples/mercedes.py train.csv test.csv submission.csv

It needs the `xgboost` extra, and the two tables of Kaggle's "Mercedes-Benz Greener Manufacturing".
"""

import sys

import pandas as pd
from scipy.stats import loguniform, uniform
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, TargetEncoder
from xgboost import XGBRegressor

import foldwise as fw

BOOSTER_SPACE = {
    "xgbregressor__n_estimators": [40, 60, 80, 110, 150],
    "xgbregressor__learning_rate": loguniform(0.03, 0.1),
    "xgbregressor__max_depth": [2, 3, 4],
    "xgbregressor__min_child_weight": loguniform(1, 30),
    "xgbregressor__colsample_bytree": uniform(0.3, 0.6),
    "xgbregressor__subsample": uniform(0.6, 0.4),
}


def main(train_file: str, test_file: str, submission_file: str) -> None:
    X, new_rows = (pd.read_csv(file).copy() for file in (train_file, test_file))
    y = X.pop("y")
    categories = list(X.select_dtypes(exclude="number"))

    def encoding(encoder):
        """Fitted inside each fold, and ready for categories that only the new rows have."""
        return make_column_transformer((encoder, categories), remainder="passthrough")

    # A fifth of the rows is set aside before anything is tried.
    study = fw.Study(X, y, scoring="r2", repeats=3)
    booster = XGBRegressor(max_depth=3, learning_rate=0.1)
    study.add("numbers only", booster, features=list(X.columns.drop(categories)))
    study.add("booster", make_pipeline(encoding(TargetEncoder(target_type="continuous")), booster))
    print(study, study.compare("booster"), sep="\n\n", end="\n\n")

    # One search in a space of our own, and one in the built-in space.
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    study.add("linear", make_pipeline(encoding(one_hot), MaxAbsScaler(), Ridge()))
    print(study.search("booster", BOOSTER_SPACE, n_iter=20), end="\n\n")
    print(study.search("linear", n_iter=12), end="\n\n")

    # A few slow tests carry much of the error, so also try training without them.
    print(study.outliers("booster", fraction=0.02), end="\n\n")
    trimmed = fw.Trimmed(booster, fraction=0.02, cv=3)
    study.add("trimmed", trimmed, features=list(X.columns.drop(categories)))

    # The blend chooses among all candidates and trials, and takes no fit.
    study.blend("blend", weights="learned")
    print(study.leaderboard(), end="\n\n")

    # The choice is made. One look checks it, and the final fit uses every row.
    print(study.holdout.look("blend"))
    predictions = study.fit("blend").predict(new_rows)
    pd.DataFrame({"ID": new_rows["ID"], "y": predictions}).to_csv(submission_file, index=False)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
