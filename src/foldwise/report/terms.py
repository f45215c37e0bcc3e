"""How the report words the remedies of `foldwise.data.messages`, for a reader who runs no code."""

from foldwise.data.messages import PYTHON_TERMS

PLAIN_TERMS = dict.fromkeys(PYTHON_TERMS, "the matching option") | {
    "add_trimmed": "train a copy without its worst rows",
    "cv": "the number of folds",
    "get_probabilities": "Use a model that gives probabilities, or another metric",
    "give_a_scorer": "Write the report from the program that has the scorer",
    "ignore": "the rows to leave out as",
    "label_metric": "a metric of the predicted classes, such as F1 or the cost of errors",
    "list_failures": "they are listed below",
    "list_outliers": "“The target and its outliers”",
    "no_race": "again without a race",
    "try_thresholds": "“What another threshold would do”",
    "use_scoring": "another metric",
}
