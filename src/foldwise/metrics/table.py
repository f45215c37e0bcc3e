"""Every named metric. A row without a formula is scored by scikit-learn's scorer of that name."""

from functools import partial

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
_hit_rate = partial(_of_labels, hits_among="rows", aggregation=Aggregation.MEAN)
_of_positives = partial(_of_labels, needs_two_classes=True, uses_positive=True)
_likelihood_ratio = partial(
    _of_labels, needs_two_classes=True, needs_every_class=True, last_class_is_positive=True
)

_of_probabilities = partial(_of_classes, responses=("proba",))
_mean_loss = partial(_of_probabilities, perfect=0.0, aggregation=Aggregation.MEAN)
_of_scores = partial(_of_classes, responses=("decision", "proba"), needs_every_class=True)
_ranking = partial(_of_scores, aggregation=Aggregation.RANKING, hits_among="ranks")
_ranking_of_probabilities = partial(_ranking, responses=("proba",))

# One of scikit-learn's metric functions, given bare, means the first row that is made from it.
METRICS = (
    _share_explained("r2", values.r2, ranks_like="squared error"),
    _share_explained("explained_variance", values.explained_variance),
    _share_explained("d2_absolute_error_score", d2.absolute_error),
    _mean_error("neg_mean_squared_error", values.squared_error, ranks_like="squared error"),
    _mean_error("neg_mean_absolute_error", values.absolute_error, aliases=("mae",)),
    _mean_error("neg_mean_absolute_percentage_error", values.percentage_error),
    _mean_error("neg_mean_squared_log_error", values.squared_log_error),
    _mean_error("neg_mean_poisson_deviance", values.poisson_deviance),
    _mean_error("neg_mean_gamma_deviance", values.gamma_deviance),
    _other_error(
        "neg_root_mean_squared_error",
        values.root_of(values.squared_error),
        aliases=("rmse",),
        ranks_like="squared error",
    ),
    _other_error("neg_root_mean_squared_log_error", values.root_of(values.squared_log_error)),
    _other_error("neg_median_absolute_error"),
    _other_error("neg_max_error"),
    _mean_loss(
        "neg_log_loss", probabilities.log_loss, aliases=("log_loss",), ranks_like="log loss"
    ),
    _mean_loss("neg_brier_score", probabilities.brier, ranks_like="squared error"),
    _of_probabilities("d2_log_loss_score", needs_every_class=True, ranks_like="log loss"),
    _of_probabilities("d2_brier_score", ranks_like="squared error"),
    _of_scores("top_k_accuracy", hits_among="rows"),
    _ranking("roc_auc", probabilities.auc, needs_two_classes=True, aliases=("auc",)),
    _ranking("average_precision", probabilities.average_precision, uses_positive=True),
    _ranking_of_probabilities("roc_auc_ovr", probabilities.macro_auc),
    _ranking_of_probabilities("roc_auc_ovr_weighted", probabilities.weighted_auc),
    _ranking_of_probabilities("roc_auc_ovo"),
    _ranking_of_probabilities("roc_auc_ovo_weighted"),
    _hit_rate("accuracy", labels.accuracy),
    _of_labels("balanced_accuracy", labels.balanced_accuracy),
    _of_labels("matthews_corrcoef", labels.matthews),
    _of_positives("f1", labels.binary(labels.f1)),
    _of_labels("f1_macro", labels.macro(labels.f1)),
    _of_labels("f1_weighted", labels.weighted(labels.f1)),
    _hit_rate("f1_micro", labels.accuracy),
    _of_positives("precision", labels.binary(labels.precision)),
    _of_labels("precision_macro", labels.macro(labels.precision)),
    _of_labels("precision_weighted", labels.weighted(labels.precision)),
    _hit_rate("precision_micro", labels.accuracy),
    _of_positives("recall", labels.binary(labels.recall)),
    _of_labels("recall_macro", labels.macro(labels.recall)),
    _hit_rate("recall_weighted", labels.accuracy),
    _hit_rate("recall_micro", labels.accuracy),
    _of_positives("jaccard", labels.binary(labels.jaccard)),
    _of_labels("jaccard_macro", labels.macro(labels.jaccard)),
    _of_labels("jaccard_weighted", labels.weighted(labels.jaccard)),
    _hit_rate("jaccard_micro", aggregation=Aggregation.SUMMARY),
    _likelihood_ratio("positive_likelihood_ratio", perfect=None),
    _likelihood_ratio("neg_negative_likelihood_ratio", perfect=0.0),
    _of_labels("adjusted_mutual_info_score"),
    _of_labels("adjusted_rand_score"),
    _of_labels("completeness_score"),
    _of_labels("fowlkes_mallows_score"),
    _of_labels("homogeneity_score"),
    _of_labels("mutual_info_score", perfect=None),
    _of_labels("normalized_mutual_info_score"),
    _of_labels("rand_score"),
    _of_labels("v_measure_score"),
)
