"""From stored predictions to fold scores, and to each row's influence on them."""

from foldwise.metrics.greedy import GreedySelection
from foldwise.metrics.losses import row_losses
from foldwise.metrics.metric import Aggregation, Metric, TaskKind
from foldwise.metrics.pooling import check_folds, pool_if_needed
from foldwise.metrics.resolve import resolve_metric, task_of_scoring
from foldwise.metrics.scorer import Scorer, pooled_scorer
from foldwise.metrics.table import is_loss, title_of

__all__ = [
    "Aggregation",
    "GreedySelection",
    "Metric",
    "Scorer",
    "TaskKind",
    "check_folds",
    "is_loss",
    "pool_if_needed",
    "pooled_scorer",
    "resolve_metric",
    "row_losses",
    "task_of_scoring",
    "title_of",
]
