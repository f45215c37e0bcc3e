"""The models that are tuned, and the one space that every tool searches for each."""

from dataclasses import dataclass

from scipy import stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC, SVR

NAMES = ("lightgbm", "xgboost", "svm")


@dataclass(frozen=True)
class Range:
    """Both ends are included. Whole numbers give whole numbers, which are drawn uniformly."""

    low: float
    high: float
    log: bool = False

    @property
    def is_whole(self):
        return isinstance(self.low, int)

    def as_scipy(self):
        if self.is_whole:
            return stats.randint(self.low, self.high + 1)
        if self.log:
            return stats.loguniform(self.low, self.high)
        return stats.uniform(self.low, self.high - self.low)


_BOOSTER = {
    "n_estimators": Range(20, 300),
    "learning_rate": Range(0.02, 0.3, log=True),
    "subsample": Range(0.5, 1.0),
    "colsample_bytree": Range(0.4, 1.0),
    "reg_lambda": Range(0.01, 30.0, log=True),
}
_KERNEL = {"C": Range(0.1, 100.0, log=True), "gamma": Range(0.002, 0.5, log=True)}


def model_and_space(name, has_classes):
    """A model that uses one core, and its space."""
    if name == "lightgbm":
        from lightgbm import LGBMClassifier, LGBMRegressor

        kind = LGBMClassifier if has_classes else LGBMRegressor
        space = {**_BOOSTER, "num_leaves": Range(2, 32), "min_child_samples": Range(2, 45)}
        return kind(subsample_freq=1, n_jobs=1, verbose=-1, random_state=0), space
    if name == "xgboost":
        from xgboost import XGBClassifier, XGBRegressor

        kind = XGBClassifier if has_classes else XGBRegressor
        space = {**_BOOSTER, "max_depth": Range(1, 7), "min_child_weight": Range(0.5, 20.0, True)}
        return kind(n_jobs=1, random_state=0), space
    if has_classes:
        space = {f"estimator__{key}": each for key, each in _KERNEL.items()}
        return CalibratedClassifierCV(SVC(), cv=3, ensemble=False), space
    return SVR(), {**_KERNEL, "epsilon": Range(0.01, 0.5, log=True)}


def scipy_space(space):
    return {key: each.as_scipy() for key, each in space.items()}
