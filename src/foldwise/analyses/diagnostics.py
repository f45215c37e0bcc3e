"""The report's pictures of how the recommended model predicts, out of fold."""

from functools import partial

import numpy as np
import pandas as pd

from foldwise.analyses.numbers import Numbers
from foldwise.analyses.predictions import mean_predictions
from foldwise.analyses.section import Card, Section, Subject
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Array
from foldwise.data.text import value_text
from foldwise.data.thresholds import USUAL_THRESHOLDS, Threshold, for_class, response_of, values_of
from foldwise.engine.session import Session
from foldwise.store.records import Candidate

_MOST_CLASSES = 10
_MOST_BINS, _ROWS_PER_BIN = 10, 30


def report_section(subject: Subject) -> Section:
    session = subject.session
    candidate = session.registry().get(subject.choice)
    if session.setup.rows.classes is None:
        cards = [_predicted_against_actual(session, candidate)]
    else:
        cards = _Classifier(session, candidate).cards()
    return Section(
        anchor="model",
        menu="The model",
        title=f"How “{candidate.label}” predicts",
        introduction="Each row is predicted by a fit that did not see it, and counts once, "
        "whatever its weight. No holdout row is shown.",
        cards=cards,
    )


def _predicted_against_actual(session: Session, candidate: Candidate) -> Card:
    from foldwise.plots import diagnostics

    predicted = mean_predictions(session, candidate)
    tested = ~np.isnan(predicted)
    actual, predicted = session.setup.rows.target[tested], predicted[tested]
    half, most = np.quantile(np.abs(actual - predicted), [0.5, 0.9])
    write = Numbers(half, half or most).size
    return Card(
        title="Predicted against actual values",
        plot=partial(diagnostics.predicted_against_actual, actual=actual, predicted=predicted),
        plot_description="Each row's actual value against its prediction",
        paragraphs=[
            f"Half of the predictions are within {write(half)} of the actual value, and nine in "
            f"ten are within {write(most)}.",
            "Each point is a row. A perfect model would put every point on the line.",
        ],
    )


class _Classifier:
    def __init__(self, session: Session, candidate: Candidate) -> None:
        self._setup = session.setup
        self._candidate, self._predictions = candidate, session.scoring.predictions(candidate)
        rows, tested = session.setup.rows, session.setup.folds.tested[: len(self._predictions)]
        assert rows.classes is not None
        self._target, self._labels = rows.target[tested], list(map(str, rows.classes))
        self._n_rows = len(np.unique(tested))
        self._positive = None if rows.positive is None else rows.positive_position

    def cards(self) -> list[Card]:
        predictions, cards = self._predictions, [self._confusion()]
        if predictions.proba is not None:
            cards.append(self._calibration(predictions.proba))
        if self._positive is not None and len(predictions.responses) > 1:
            cards.append(self._threshold_curve(predictions, self._positive))
        return cards

    def _confusion(self) -> Card:
        from foldwise.plots import diagnostics

        counts = self._confusion_counts()
        accuracy = np.mean(self._target == self._predictions.predict)
        lines = [f"It gives the right class for {accuracy:.0%} of the rows."]
        if (positive := self._positive) is not None:
            label, hits = self._labels[positive], counts.iloc[positive, positive]
            actual, flagged = counts.iloc[positive].sum(), counts.iloc[:, positive].sum()
            lines.append(f"It finds {hits / (actual or 1):.0%} of the “{label}” rows.")
            if flagged:
                lines[-1] += (
                    f" Of the rows that it calls “{label}”, {hits / flagged:.0%} are right."
                )
        lines.append("The counts are averages over the repeats. Darker is more of an actual class.")
        return Card(
            title="Right and wrong classes",
            plot=partial(diagnostics.confusion_matrix, counts=counts),
            plot_description="The confusion matrix: rows by their actual and their predicted class",
            plot_height=max(2.6, 1.3 + 0.3 * len(counts)),
            paragraphs=lines,
        )

    def _confusion_counts(self) -> pd.DataFrame:
        """The rarest of many classes share the last row and column."""
        order = np.array(self._setup.class_order or range(len(self._labels)))
        if self._positive is not None:
            order = np.arange(2)
        names = [self._labels[code] for code in order]
        if len(order) > _MOST_CLASSES:
            order = np.argsort(-np.bincount(self._target, minlength=len(order)))[
                : _MOST_CLASSES - 1
            ]
            names = [*(self._labels[code] for code in order), f"{len(names) - len(order)} others"]
        place = np.full(len(self._labels), len(order))
        place[order] = range(len(order))
        cells = place[self._target] * len(names) + place[self._predictions.predict]
        counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)
        return pd.DataFrame(counts * self._n_rows / len(cells), names, names)

    def _calibration(self, proba: Array) -> Card:
        from foldwise.plots import diagnostics

        if self._positive is None:
            stated, happened = proba.max(axis=1), proba.argmax(axis=1) == self._target
            what = "the most likely class"
        else:
            stated, happened = proba[:, self._positive], self._target == self._positive
            what = f"“{self._labels[self._positive]}”"
        n_bins = np.clip(self._n_rows // _ROWS_PER_BIN, 2, _MOST_BINS)
        edges = np.quantile(stated, np.arange(1, n_bins) / n_bins)
        bins = pd.DataFrame({"stated": stated, "observed": happened}).groupby(
            np.searchsorted(edges, stated)
        )
        means, n_rows = bins.mean(), bins.size() * self._n_rows / len(stated)
        top = means.iloc[-1]
        return Card(
            title="Can its probabilities be trusted?",
            plot=partial(
                diagnostics.calibration,
                stated=means["stated"].to_numpy(),
                observed=means["observed"].to_numpy(),
                n_rows=n_rows.to_numpy(),
            ),
            plot_description="The calibration curve: observed shares against stated probabilities",
            paragraphs=[
                f"In the group of rows where it is most confident of {what}, it states "
                f"{top['stated']:.0%} on average, and the actual share is {top['observed']:.0%}.",
                "Each point is a group of rows, with the 95% interval of its actual share. The "
                "probabilities can be trusted where the points lie near the line.",
            ],
        )

    def _threshold_curve(self, predictions: Predictions, positive: int) -> Card:
        from sklearn.metrics import precision_recall_curve

        from foldwise.plots import diagnostics

        response, label = response_of(predictions), self._labels[positive]
        assert response is not None
        values = for_class(positive, values_of(predictions, response), response)
        precision, recall, thresholds = precision_recall_curve(self._target == positive, values)
        is_flagged = predictions.predict == positive
        own = _threshold_in_use(self._candidate, predictions, response, positive)
        follows = np.mean(is_flagged == (values >= own)) > 0.99
        name = "probability" if response == "proba" else "decision value"
        lines = [
            f"A row is called “{label}” when its {name} reaches the threshold. A lower one finds "
            f"more of the “{label}” rows (recall), but more of its alarms are false (precision)."
        ]
        lines += [f"This model uses {value_text(round(own, 4))}."] * bool(follows)
        return Card(
            title="What another threshold would do",
            plot=partial(
                diagnostics.threshold_curves,
                thresholds=thresholds,
                curves={"recall": recall[:-1], "precision": precision[:-1]},
                in_use=own if follows else None,
                x_name=f"threshold on the {name} of {label}",
            ),
            plot_description="The threshold curve: precision and recall at each threshold",
            paragraphs=lines,
        )


def _threshold_in_use(
    candidate: Candidate, predictions: Predictions, response: str, positive: int
) -> float:
    own = USUAL_THRESHOLDS[response]
    if candidate.origin.threshold:
        own = Threshold(*candidate.origin.threshold).value
    elif predictions.threshold is not None:
        own = float(predictions.threshold.mean())
    return float(for_class(positive, own, response))
