"""One verdict in one call."""

from typing import Any

from foldwise.data.errors import FoldwiseError
from foldwise.fitting import task_of_model
from foldwise.results import Comparison
from foldwise.study.arguments import check_margin
from foldwise.study.study import Study


def compare(
    challenger: Any,
    baseline: Any,
    X: Any,
    y: Any,
    *,
    margin: float | None = None,
    **study_options: Any,
) -> Comparison:
    """Is `challenger` better than `baseline`? Takes the options of `Study`.

    No rows are set aside and nothing is stored, unless the options ask for it.
    """
    check_margin(margin)
    tasks = {task_of_model(challenger), task_of_model(baseline)} - {None}
    if len(tasks) > 1:
        raise FoldwiseError("One model is a classifier and the other a regressor. Give two alike.")
    task = study_options.pop("task", None) or next(iter(tasks), None)
    study_options.setdefault("holdout", None)
    study = Study(X, y, task=task, **study_options)
    # A fault in the second model should not cost the wait for the first.
    study.check(challenger)
    study.add("baseline", baseline).add("challenger", challenger)
    return study.compare("challenger", "baseline", margin=margin)
