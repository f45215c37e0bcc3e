"""The mean cost of the two kinds of error, as a metric with a name such as "cost:fp=1,fn=5"."""

import math
import re
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from foldwise.data.errors import FoldwiseError
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.metrics.metric import Aggregation, Metric
from foldwise.metrics.slots import Slots


def cost_name(false_positive: float, false_negative: float) -> str:
    return f"cost:fp={false_positive:.12g},fn={false_negative:.12g}"


def is_cost_name(scoring: Any) -> bool:
    return isinstance(scoring, str) and scoring.removeprefix("neg_").startswith("cost:")


def cost_title(name: str) -> str:
    return "cost per row (FP {:g}, FN {:g})".format(*_read_costs(name))


def cost_metric(name: str, positive: Any = None) -> Metric:
    costs = _read_costs(name)
    return Metric(
        f"neg_{cost_name(*costs)}",
        partial(_formula, costs),
        make_scorer(mean_cost, greater_is_better=False, costs=costs, pos_label=positive),
        task="classification",
        responses=("predict",),
        perfect=0.0,
        worst=-max(costs),
        aggregation=Aggregation.MEAN,
        hits_among="rows",
        hit_scale=sum(costs) / 2,
        needs_two_classes=True,
        uses_positive=True,
    )


def mean_cost(
    y: Any, predicted: Any, costs: tuple[float, float], pos_label: Any, sample_weight: Any = None
) -> float:
    each = _row_costs(costs, np.asarray(y) == pos_label, np.asarray(predicted) == pos_label)
    return float(np.average(each, weights=sample_weight))


def _formula(
    costs: tuple[float, float], slots: Slots, predictions: Predictions
) -> tuple[Array, Array]:
    positive = slots.positive
    return slots.mean(-_row_costs(costs, slots.target == positive, predictions.predict == positive))


def _row_costs(costs: tuple[float, float], is_positive: Array, is_flagged: Array) -> Array:
    return costs[0] * (is_flagged & ~is_positive) + costs[1] * (is_positive & ~is_flagged)


def _read_costs(name: str) -> tuple[float, float]:
    found = re.fullmatch(r"(?:neg_)?cost:fp=(.+),\s*fn=(.+)", name)
    try:
        costs = (float(found[1]), float(found[2])) if found else (math.nan, math.nan)
    except ValueError:
        costs = math.nan, math.nan
    if not all(0 < each < math.inf for each in costs):
        raise FoldwiseError(
            f"The scoring {name!r} needs two costs above 0: that of a false positive, and that of "
            "a false negative. Write it as 'cost:fp=1,fn=5'."
        )
    return costs
