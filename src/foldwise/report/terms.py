"""How the report words the remedies of `foldwise.data.messages`, for a reader who runs no code."""

from foldwise.data.messages import PYTHON_TERMS

PLAIN_TERMS = dict.fromkeys(PYTHON_TERMS, "the matching option") | {
    "add_trimmed": "train a copy without its worst rows",
    "audit": "the top of this page",
    "cv": "the number of folds",
    "encode_in_folds": "Such means must be learned within each fold",
    "get_probabilities": "Use a model that gives probabilities, or another metric",
    "give_a_scorer": "Write the report from the program that has the scorer",
    "ignore": "the rows to leave out as",
    "keep_copies_together": "the copies should be removed",
    "label_metric": "a metric of the predicted classes, such as F1 or the cost of errors",
    "leave_out": "it should be left out",
    "list_failures": "they are listed below",
    "list_outliers": "“The target and its outliers”",
    "no_race": "again without a race",
    "otherwise_allow": "",
    "try_thresholds": "“What another threshold would do”",
    "use_as_groups": "the rows of each should be kept in one fold",
    "use_as_time": "the folds should run forward in time",
    "use_scoring": "another metric",
}
