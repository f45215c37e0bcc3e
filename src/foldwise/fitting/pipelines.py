"""Walking through the steps of a pipeline."""

from typing import NamedTuple

from sklearn.pipeline import Pipeline

from foldwise.data.errors import FoldwiseError
from foldwise.fitting.adapters.base import Model


class Step(NamedTuple):
    estimator: Model
    prefix: str = ""
    """What its parameters' names start with, such as "ridge__"."""
    pipelines: tuple[Pipeline, ...] = ()
    """The pipelines that it is in, outermost first."""

    @property
    def is_sampler(self) -> bool:
        """Whether it adds or removes training rows, as imbalanced-learn's samplers do."""
        return hasattr(self.estimator, "fit_resample")


def steps_of(model: Model, prefix: str = "", outer: tuple[Pipeline, ...] = ()) -> list[Step]:
    """The steps in order, without those that pass rows through. A lone estimator is one step.

    A last step that is itself a pipeline is replaced by its own steps.
    """
    if not isinstance(model, Pipeline):
        return [Step(model, prefix, outer)]
    *leading, (last_name, last) = _named_steps(model)
    inside = (*outer, model)
    working = [
        Step(step, f"{prefix}{name}__", inside)
        for name, step in leading
        if step is not None and not (isinstance(step, str) and step == "passthrough")
    ]
    return working + steps_of(last, f"{prefix}{last_name}__", inside)


def last_step(model: Model) -> Model:
    """The estimator at the end of a pipeline, or the model itself."""
    return steps_of(model)[-1].estimator


def _named_steps(pipeline: Pipeline) -> list[tuple[str, Model]]:
    steps = pipeline.steps
    is_list = isinstance(steps, list | tuple) and len(steps) > 0
    if not is_list or not all(isinstance(step, list | tuple) and len(step) == 2 for step in steps):
        raise FoldwiseError(
            "A Pipeline takes a list of (name, estimator) pairs. make_pipeline(step, ..., model) "
            "names the steps for you."
        )
    return list(steps)
