"""Every named metric. A row without a formula is scored by scikit-learn's scorer of that name."""

from functools import partial

from foldwise.metrics.costs import cost_title, is_cost_name
from foldwise.metrics.formulas import d2, labels, probabilities, values
from foldwise.metrics.metric import Aggregation, Metric

_of_values = partial(Metric, task="regression", responses=("predict",))
_mean_error = partial(_of_values, perfect=0.0, aggregation=Aggregation.MEAN)
_other_error = partial(_of_values, perfect=0.0, aggregation=Aggregation.SUMMARY)
_share_explained = partial(_of_values, perfect=1.0, aggregation=Aggregation.RELATIVE)

_of_classes = partial(Metric, task="classification", perfect=1.0, aggregation=Aggregation.RELATIVE)
_of_labels = partial(
    _of_classes, responses=("predict",), hits_among="classes", ignores_row_identity=True
)
_rate = partial(_of_labels, worst=0.0)
_hit_rate = partial(_rate, hits_among="rows", aggregation=Aggregation.MEAN)
_of_positives = partial(_rate, needs_two_classes=True, uses_positive=True)
_likelihood_ratio = partial(
    _of_labels, needs_two_classes=True, needs_every_class=True, last_class_is_positive=True
)

_of_probabilities = partial(_of_classes, responses=("proba",))
_mean_loss = partial(_of_probabilities, perfect=0.0, aggregation=Aggregation.MEAN)
_of_scores = partial(
    _of_classes, responses=("decision", "proba"), worst=0.0, needs_every_class=True
)
_ranking = partial(_of_scores, aggregation=Aggregation.RANKING, hits_among="ranks")
_ranking_of_probabilities = partial(_ranking, responses=("proba",))

# One of scikit-learn's metric functions, given bare, means the first row that is made from it.
METRICS = (
    _share_explained("r2", values.r2, title="R²", ranks_like="squared error"),
    _share_explained("explained_variance", values.explained_variance),
    _share_explained("d2_absolute_error_score", d2.absolute_error, title="D² of absolute error"),
    _mean_error(
        "neg_mean_squared_error",
        values.squared_error,
        title="MSE",
        aliases=("mse",),
        ranks_like="squared error",
    ),
    _mean_error("neg_mean_absolute_error", values.absolute_error, title="MAE", aliases=("mae",)),
    _mean_error("neg_mean_absolute_percentage_error", values.percentage_error, title="MAPE"),
    _mean_error("neg_mean_squared_log_error", values.squared_log_error, title="MSLE"),
    _mean_error("neg_mean_poisson_deviance", values.poisson_deviance, title="Poisson deviance"),
    _mean_error("neg_mean_gamma_deviance", values.gamma_deviance, title="gamma deviance"),
    _other_error(
        "neg_root_mean_squared_error",
        values.root_of(values.squared_error),
        title="RMSE",
        aliases=("rmse",),
        ranks_like="squared error",
    ),
    _other_error(
        "neg_root_mean_squared_log_error", values.root_of(values.squared_log_error), title="RMSLE"
    ),
    _other_error("neg_median_absolute_error"),
    _other_error("neg_max_error"),
    _mean_loss(
        "neg_log_loss", probabilities.log_loss, aliases=("log_loss",), ranks_like="log loss"
    ),
    _mean_loss(
        "neg_brier_score",
        probabilities.brier,
        title="Brier score",
        worst=-2.0,
        ranks_like="squared error",
    ),
    _of_probabilities(
        "d2_log_loss_score", title="D² of log loss", needs_every_class=True, ranks_like="log loss"
    ),
    _of_probabilities("d2_brier_score", title="D² of Brier score", ranks_like="squared error"),
    _of_scores("top_k_accuracy", title="top-2 accuracy", hits_among="rows"),
    _ranking("roc_auc", probabilities.auc, title="AUC", needs_two_classes=True, aliases=("auc",)),
    _ranking("average_precision", probabilities.average_precision, uses_positive=True),
    _ranking_of_probabilities("roc_auc_ovr", probabilities.macro_auc, title="one-vs-rest AUC"),
    _ranking_of_probabilities(
        "roc_auc_ovr_weighted", probabilities.weighted_auc, title="weighted one-vs-rest AUC"
    ),
    _ranking_of_probabilities("roc_auc_ovo", title="one-vs-one AUC"),
    _ranking_of_probabilities("roc_auc_ovo_weighted", title="weighted one-vs-one AUC"),
    _hit_rate("accuracy", labels.accuracy),
    _rate("balanced_accuracy", labels.balanced_accuracy),
    _of_labels("matthews_corrcoef", labels.matthews, title="MCC", worst=-1.0),
    _of_positives("f1", labels.binary(labels.f1), title="F1"),
    _rate("f1_macro", labels.macro(labels.f1), title="macro F1"),
    _rate("f1_weighted", labels.weighted(labels.f1), title="weighted F1"),
    _hit_rate("f1_micro", labels.accuracy, title="micro F1"),
    _of_positives("precision", labels.binary(labels.precision)),
    _rate("precision_macro", labels.macro(labels.precision), title="macro precision"),
    _rate("precision_weighted", labels.weighted(labels.precision), title="weighted precision"),
    _hit_rate("precision_micro", labels.accuracy, title="micro precision"),
    _of_positives("recall", labels.binary(labels.recall)),
    _rate("recall_macro", labels.macro(labels.recall), title="macro recall"),
    _hit_rate("recall_weighted", labels.accuracy, title="weighted recall"),
    _hit_rate("recall_micro", labels.accuracy, title="micro recall"),
    _of_positives("jaccard", labels.binary(labels.jaccard)),
    _rate("jaccard_macro", labels.macro(labels.jaccard)),
    _rate("jaccard_weighted", labels.weighted(labels.jaccard)),
    _hit_rate("jaccard_micro", aggregation=Aggregation.SUMMARY),
    _likelihood_ratio("positive_likelihood_ratio", perfect=None, worst=0.0),
    _likelihood_ratio("neg_negative_likelihood_ratio", perfect=0.0),
    _of_labels("adjusted_mutual_info_score"),
    _of_labels("adjusted_rand_score"),
    _rate("completeness_score"),
    _rate("fowlkes_mallows_score"),
    _rate("homogeneity_score"),
    _rate("mutual_info_score", perfect=None),
    _rate("normalized_mutual_info_score"),
    _rate("rand_score"),
    _rate("v_measure_score"),
)
_TITLES = {metric.name: metric.title for metric in METRICS}


def is_loss(name: str) -> bool:
    """Whether the metric of that name is a negated loss, as scikit-learn names them."""
    return name.startswith("neg_")


def title_of(name: str) -> str:
    """What people call the metric, or the loss that it negates."""
    if is_cost_name(name):
        return cost_title(name)
    own = name.removeprefix("neg_")
    return _TITLES[name] or own.replace("_", " ") if name in _TITLES else own
