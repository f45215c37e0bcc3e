"""From the Mercedes-Benz contest's training table to a submission file.

python examples/mercedes.py train.csv test.csv submission.csv

It needs the `xgboost` extra, and the two tables of Kaggle's "Mercedes-Benz Greener Manufacturing".
"""

import sys

import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from xgboost import XGBRegressor

import foldwise as fw


def main(train_file: str, test_file: str, submission_file: str) -> None:
    X, new_rows = (
        pd.read_csv(file).select_dtypes("number").copy() for file in (train_file, test_file)
    )
    y = X.pop("y")
    flags = [column for column in X if column != "ID"]

    # A fifth of the rows is set aside before anything is tried.
    study = fw.Study(X, y, scoring="r2")
    booster = XGBRegressor(max_depth=3, learning_rate=0.1)
    study.add("base", booster)
    print(study, study.holdout.look("base"), sep="\n\n", end="\n\n")

    # A feature idea: does the number of options on a car say anything?
    study.add("sums", booster, features=lambda X: X.assign(options=X[flags].sum(axis=1)))
    print(study.compare("sums", "base"), end="\n\n")

    # One parameter at a time, and the average over each plateau.
    trees = study.sweep("base", n_estimators=range(30, 151))
    study.keep("booster", trees)
    study.add("ridge", make_pipeline(MaxAbsScaler(), Ridge()))
    penalty = study.sweep("ridge", ridge__alpha=[1, 3, 10, 30, 100, 300, 1000])
    study.keep("linear", penalty)
    print(trees, penalty, sep="\n\n", end="\n\n")

    # A few slow tests carry much of the error. Train without them, and score without them.
    print(study.outliers("base", fraction=0.02), end="\n\n")
    study.add("trimmed", fw.Trimmed(booster.set_params(**trees.best), fraction=0.02, cv=3))
    study.blend("blend", ["booster", "trimmed", "linear"], weights=[2, 2, 1])
    print(study.leaderboard(ignore=0.02), end="\n\n")

    # The choice is made. One look checks it, and the final fit uses every row.
    print(study.holdout.look("blend"))
    predictions = study.fit("blend").predict(new_rows)
    pd.DataFrame({"ID": new_rows["ID"], "y": predictions}).to_csv(submission_file, index=False)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
