"""From stored predictions to fold scores, and to each row's influence on them."""

from foldwise.metrics.metric import Metric, resolve_metric, task_of_scoring
from foldwise.metrics.misses import row_misses
from foldwise.metrics.scorer import Scorer

__all__ = ["Metric", "Scorer", "resolve_metric", "row_misses", "task_of_scoring"]
