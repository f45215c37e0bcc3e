"""The steps of "Adding an analysis" in docs/architecture.md, followed once."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import cross_val_predict

import foldwise as fw
from foldwise.analyses.predictions import mean_predictions
from foldwise.analyses.result import Result, fields_of
from foldwise.analyses.section import Section
from foldwise.report import page
from tests.models import table


@dataclass(frozen=True, repr=False)
class Bias(Result):
    name: str
    residuals: tuple[float, ...]

    @property
    def headline(self):
        return f"The mean residual of {self.name} is {np.mean(self.residuals):+.2f}"

    @property
    def remarks(self):
        return [f"It is from {len(self.residuals)} rows."]

    def to_dict(self):
        return fields_of(self)

    def plot(self, ax=None):
        from foldwise.plots import canvas

        ax = canvas.axes_for(ax)
        ax.hist(self.residuals)
        return ax


def bias(session, name):
    predicted = mean_predictions(session, session.registry().get(name))
    return Bias(name, tuple(session.setup.rows.target - predicted))


def report_section(subject):
    card = bias(subject.session, subject.baseline).card("A histogram of the residuals")
    return Section(anchor="bias", menu="Bias", title="Bias", introduction="", cards=[card])


def test_an_analysis_takes_one_file_and_two_registrations(monkeypatch, tmp_path):
    monkeypatch.setattr(fw.Study, "bias", lambda self, name: bias(self._session, name), False)
    monkeypatch.setattr(page, "SECTIONS", (*page.SECTIONS, report_section))

    X, y = table()
    model = DummyRegressor(strategy="quantile", quantile=0.2)
    study = fw.Study(X, y, repeats=1, holdout=None).add("low", model)
    result = study.bias("low")
    expected = y - cross_val_predict(model, X, y, cv=study.folds)
    assert result.to_dict()["residuals"] == pytest.approx(list(expected))
    html = study.report(tmp_path / "report.html").read_text()
    assert str(result).splitlines()[0] in html
    assert 'href="#bias"' in html
