import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import foldwise as fw
from tests.models import Offset, labelled, shifted, table

X, y = table()
KINDS = {
    "pandas": lambda X: X,
    "numpy": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
    "sparse": lambda X: sparse.coo_matrix(X.to_numpy()),
    "polars": lambda X: pytest.importorskip("polars").DataFrame(X.to_dict("list")),
}


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_scores_equal_cross_val_score(kind, shortcuts):
    given, model = KINDS[kind](X), make_pipeline(StandardScaler(with_mean=False), Ridge())
    study = fw.Study(given, y, repeats=2, shortcuts=shortcuts).add("m", model)
    expected = cross_val_score(model, given, y, cv=study.folds)
    np.testing.assert_allclose(study.scores("m"), expected, atol=1e-6)
    assert study.fit("m").predict(given).shape == (120,)


@pytest.mark.parametrize("labels", [("no", "yes"), (0, 1, 3), ("a", "b", "c")])
@pytest.mark.parametrize("shortcuts", [True, False])
def test_classes_under_several_metrics_from_one_set_of_fits(labels, shortcuts, fits):
    X, y = labelled(labels=labels)
    model = GradientBoostingClassifier(n_estimators=4, random_state=0)
    study = fw.Study(X, y, task="classification", repeats=1, shortcuts=shortcuts, vary_seeds=False)
    study.add("m", model)
    for scoring in ("neg_log_loss", "accuracy", "roc_auc_ovr", "f1_macro"):
        expected = cross_val_score(model, X, y, cv=study.folds, scoring=scoring)
        np.testing.assert_allclose(study.scores("m", scoring=scoring), expected, atol=1e-6)
    assert study.predictions("m").columns.tolist() == list(labels)
    assert len(fits) == 5


def test_predictions_average_the_repeats_and_are_nan_on_the_holdout():
    study = fw.Study(X, y, repeats=3).add("m", Ridge())
    held, predictions = study.holdout.mask, study.predictions("m")
    shuffles = (KFold(5, shuffle=True, random_state=i) for i in range(3))
    expected = [cross_val_predict(Ridge(), X[~held], y[~held], cv=cv) for cv in shuffles]
    np.testing.assert_allclose(predictions[~held], np.mean(expected, axis=0))
    assert held.sum() == 24
    assert predictions[held].isna().all()


def test_weights_fit_rows_and_a_mask_equal_a_plain_loop():
    random = np.random.default_rng(1)
    weights, trained, ignored = random.random(120), random.random(120) < 0.8, X["c"] > 1
    study = fw.Study(X, y, repeats=2, sample_weight=weights).add("m", Ridge(), fit_rows=trained)
    expected = []
    for train, test in study.folds:
        train, test = train[trained[train]], test[~ignored.to_numpy()[test]]
        model = Ridge().fit(X.iloc[train], y[train], sample_weight=weights[train])
        expected.append(model.score(X.iloc[test], y[test], sample_weight=weights[test]))
    np.testing.assert_allclose(study.scores("m", ignore=ignored), expected)
    final = Ridge().fit(X[trained], y[trained], sample_weight=weights[trained])
    np.testing.assert_allclose(study.fit("m").predict(X), final.predict(X))


def test_a_sample_weight_among_the_fit_params_changes_the_fit_only():
    params = {"sample_weight": np.random.default_rng(1).random(120)}
    study = fw.Study(X, y, repeats=1).add("m", Ridge(), fit_params=params)
    expected = [
        Ridge()
        .fit(X.iloc[train], y[train], params["sample_weight"][train])
        .score(X.iloc[test], y[test])
        for train, test in study.folds
    ]
    np.testing.assert_allclose(study.scores("m"), expected)


def test_a_class_of_two_rows_gives_finite_scores():
    X, y = labelled()
    study = fw.Study(X, y.where(y.index > 1, "rare"), repeats=2).add("m", LogisticRegression())
    assert np.isfinite(study.scores("m")).all()
    assert study.classes.tolist() == ["no", "rare", "yes"]


def test_features_made_in_a_loop_keep_their_own_columns():
    study = fw.Study(X, y, repeats=1)
    for column in "ab":
        study.add(column, Ridge(), features=lambda X: X[[column]])  # noqa: B023
    expected = Ridge().fit(X[["a"]], y).predict(X[["a"]])
    np.testing.assert_allclose(study.fit("a").predict(X), expected)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: s.add("m", LogisticRegression()), "classifier"),
        (lambda s: s.add(Ridge(), "m"), "name comes first"),
        (lambda s: s.add("two\nlines", Ridge()), "one line"),
        (lambda s: s.add("m", Ridge(), features=["e"]), "'a', 'b', 'c', 'd'"),
        (lambda s: s.add("m", Ridge(), features=lambda X: X - X.mean()), "row by row"),
        (lambda s: s.add("m", Ridge(), fit_rows=np.ones(96, bool)), "96 values"),
        (lambda s: s.add("m", Ridge(), fit_params={"sample_weight": X["a"][::-1] ** 2}), "order"),
        (lambda s: s.holdout.look(["ridge"]), "candidate's name"),
        (lambda s: s.compare("rigde"), "Did you mean 'ridge'"),
        (lambda s: s.compare(Ridge()), "candidate's name"),
        (lambda s: s.compare("ridge", margin=-1), "margin"),
        (lambda s: s.scores("ridge", scoring="accuracy"), "regression study"),
        (lambda s: s.scores("ridge", ignore=0.6), "0 to 0.5"),
        (lambda s: s.scores("ridge", ignore=np.ones(120, bool)), "no test row"),
        (lambda s: s.sweep("ridge", alhpa=[1, 2]), "'alpha'"),
        (lambda s: s.sweep("ridge", alpha=[2, 3], scoring="r3"), "'r2'"),
        (lambda s: s.sweep("ridge", alpha=[2, 3], ignore=[True]), "1 values"),
        (lambda s: s.sweep("ridge", alpha=range(10**9)), "limit of 10,000"),
        (lambda s: s.sweep("ridge", alpha=range(200), tol=range(200)), "limit of 10,000"),
        (lambda s: s.sweep("ridge", alpha=3), "list or a range"),
        (lambda s: s.sweep("ridge"), "one or two"),
        (lambda s: s.ablate("ridge", ["e"]), "Unknown column"),
        (lambda s: s.remove("forest"), "'ridge'"),
        (lambda s: setattr(s, "baseline", "forest"), "'ridge'"),
    ],
)
def test_bad_calls_are_refused_before_any_fit(call, words, fits):
    study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
    fits.clear()
    with pytest.raises(fw.FoldwiseError, match=words):
        call(study)
    assert (fits, study.names) == ([], ["ridge"])


def test_a_sweep_too_large_to_store_is_refused():
    random = np.random.default_rng(0)
    study = fw.Study(random.random((30_000, 1)), random.random(30_000))
    with pytest.raises(fw.FoldwiseError, match=r"GB.*path="):
        study.sweep("m", alpha=range(5_000))


def test_a_failed_model_raises_is_listed_and_never_ranks():
    study = fw.Study(X, y, repeats=1, n_jobs=1).add("ridge", Ridge())
    for name, offset in [("raises", None), ("nan", np.nan), ("ridge", None)]:
        with pytest.raises(fw.FitError, match=f"'{name}' failed on fold 0"):
            study.add(name, Offset(offsets=[offset]))
    board = study.leaderboard()
    assert board.to_frame().index.tolist() == study.names == ["ridge"]
    assert "no such step" in board.failed["raises"]
    assert "NaN" in board.failed["nan"]
    with pytest.raises(fw.FoldwiseError, match="no such step"):
        study.compare("raises")
    assert list(study.add("raises", Offset()).leaderboard().failed) == ["nan"]


def test_a_model_that_the_metric_cannot_score_does_not_rank():
    X, y = labelled()
    study = fw.Study(X, y, scoring="accuracy", repeats=1)
    study.add("logistic", LogisticRegression()).add("svm", LinearSVC())
    board = study.leaderboard(scoring="neg_log_loss")
    assert (board.winner, list(board.failed), board.tried) == ("logistic", ["svm"], 2)


def test_an_unseeded_model_is_seeded_by_the_study_and_left_unchanged():
    forest = RandomForestRegressor(3)
    scores = [fw.Study(X, y, repeats=1).add("m", forest).scores("m") for _ in range(2)]
    np.testing.assert_array_equal(*scores)
    assert forest.random_state is None


def test_the_baseline_is_the_first_until_it_is_set_or_removed():
    study = fw.Study(X, y, repeats=1)
    assert study.baseline is None
    study.add("a", Ridge(1)).add("b", Ridge(2)).add("c", Ridge(3)).add("a", Ridge(4))
    assert study.baseline == "a"
    with pytest.raises(AttributeError):
        study.basline = "c"
    study.baseline = "c"
    assert study.compare("b").baseline == "c"
    study.remove("c")
    assert (study.baseline, study.compare("b").tried) == ("a", 4)


def test_predictions_from_elsewhere_equal_the_same_model_added():
    X, y = labelled()
    study = fw.Study(X, y, repeats=1).add("here", LogisticRegression())
    proba = [
        LogisticRegression().fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])
        for train, test in study.folds
    ]
    forms = {
        "both": proba,
        "second": [each[:, 1] for each in proba],
        "named": [pd.DataFrame(each[:, ::-1], columns=["yes", "no"]) for each in proba],
    }
    for name, predictions in forms.items():
        study.add_predictions(name, predictions)
        np.testing.assert_allclose(study.scores(name), study.scores("here"))
    with pytest.raises(fw.FoldwiseError, match="needs probabilities"):
        study.add_predictions("labels", [y[test] for _, test in study.folds])
    with pytest.raises(fw.FoldwiseError, match="made elsewhere"):
        study.fit("both")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folds: folds[1:], "list of 5 arrays"),
        (lambda folds: [each[1:] for each in folds], "fold 0.*shape"),
        (lambda folds: [each * np.nan for each in folds], "NaN"),
        (np.concatenate, "list of 5 arrays"),
        (lambda folds: [y[y.isin(each)][::-1] for each in folds], "another order"),
    ],
)
def test_predictions_of_the_wrong_shape(spoil, words):
    study = fw.Study(X, y, repeats=1)
    with pytest.raises(fw.FoldwiseError, match=words):
        study.add_predictions("m", spoil(shifted(study, y, 0)))


def test_the_users_own_scorer_also_after_opening_without_it(tmp_path):
    scorer = make_scorer(lambda y, p: r2_score(y, p) ** 3)
    study = fw.Study(X, y, repeats=1, scoring=scorer, path=tmp_path / "s")
    study.add("dummy", DummyRegressor()).add("m", Ridge())
    fw.Study(X.assign(new=1), y, repeats=1, scoring=scorer, path=tmp_path / "s")
    opened = fw.Study.open(tmp_path / "s")
    expected = cross_val_score(Ridge(), X, y, cv=study.folds, scoring=scorer)
    np.testing.assert_allclose(opened.scores("m"), expected)
    assert opened.compare("m") == study.compare("m")
    with pytest.raises(fw.FoldwiseError, match="holds no code"):
        opened.compare("m", ignore=0.1)


def test_the_short_form_asks_the_models_for_the_task_and_sets_nothing_aside():
    grades = y.round().clip(-2, 2)
    result = fw.compare(LinearRegression(), DummyRegressor(), X, grades, repeats=2)
    assert (result.verdict, result.metric, result.n_rows) == ("better", "r2", 120)
    with pytest.raises(fw.FoldwiseError, match="classifier and the other a regressor"):
        fw.compare(LogisticRegression(), Ridge(), X, grades)


POWER = {"of the error": 1}


def own_loss(y, predicted, sample_weight=None):
    return np.average(np.abs(y - predicted) ** POWER["of the error"], weights=sample_weight)


def test_an_edited_scorer_scores_every_candidate_anew(tmp_path, monkeypatch):
    options = {"scoring": make_scorer(own_loss, greater_is_better=False), "repeats": 1}
    study = fw.Study(X, y, sample_weight=X["a"] ** 2, path=tmp_path / "s", **options)
    study.add("a", Ridge())
    monkeypatch.setitem(POWER, "of the error", 2)
    study.add("b", Ridge(2))
    for reader in (study, fw.Study.open(tmp_path / "s")):
        squared = reader.scores("a", scoring="neg_mean_squared_error")
        assert reader.compare("b").baseline_score == pytest.approx(squared.mean())


def test_one_column_of_probabilities_is_refused_where_it_could_be_either_class():
    study = fw.Study(*labelled(), repeats=1, positive="no")
    with pytest.raises(fw.FoldwiseError, match="both columns"):
        study.add_predictions("m", [np.full(len(test), 0.3) for _, test in study.folds])
