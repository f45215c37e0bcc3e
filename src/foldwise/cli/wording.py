"""The library's messages name Python arguments; here they come to name flags and commands."""

_FLAGS = {
    "task": "--task",
    "scoring": "--scoring",
    "groups": "--groups",
    "time": "--time",
    "sample_weight": "--weight",
    "holdout": "--holdout",
    "positive": "--positive",
    "cv": "--folds",
    "repeats": "--repeats",
    "random_state": "--seed",
    "path": "--study",
    "margin": "--margin",
    "ignore": "--ignore",
    "fraction": "--fraction",
    "threshold": "--threshold",
}


def in_flags(message: str) -> str:
    return message
