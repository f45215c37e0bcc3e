import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, log_loss, make_scorer, mean_absolute_error
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldwise as fw
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Rows
from foldwise.metrics import GreedySelection, resolve_metric
from foldwise.study import session_of
from tests.models import labelled, table


def study_of(y, guesses, **options):
    """Each candidate predicts the same for a row in every fold."""
    options = {"holdout": None, "repeats": 2, "progress": False} | options
    study = fw.Study(np.arange(len(y))[:, None], y, **options)
    for name, guess in guesses.items():
        study.add_predictions(name, [guess[test] for _, test in study.folds])
    return study


def on_fold(study, name, fold):
    session = session_of(study)
    return session.store.predictions(
        session.registry().get(name).key, range(fold, fold + 1)
    ).predict


def noisy_guesses(y, count, seed=0):
    random = np.random.default_rng(seed)
    return {f"m{k}": y + random.normal(size=len(y)) for k in range(count)}


@given(st.integers(0, 1000), st.sampled_from(["neg_mean_squared_error", "neg_log_loss"]))
def test_the_weights_are_those_of_a_plain_greedy_loop(seed, scoring):
    random, weights = np.random.default_rng(seed), np.random.default_rng(seed).random(40)
    if scoring == "neg_log_loss":
        rows = Rows(np.arange(40) % 3, np.arange(3), weights=weights)
        values = random.dirichlet([2, 2, 2], size=(5, 40))
        predictions = [Predictions(each.argmax(axis=1), each) for each in values]
    else:
        rows = Rows(random.normal(size=40), weights=weights)
        values = rows.target + random.normal(size=(5, 40))
        predictions = list(map(Predictions, values))

    def loss(picks):
        mean = values[picks].mean(axis=0)
        each = (
            (mean - rows.target) ** 2 if mean.ndim == 1 else -np.log(mean[range(40), rows.target])
        )
        return np.average(each, weights=weights)

    picks = []
    for _ in range(20):
        picks.append(min(range(5), key=lambda each: loss([*picks, each])))
    best = min((picks[:count] for count in range(1, 21)), key=lambda each: round(loss(each), 12))
    selection = GreedySelection(resolve_metric(scoring, rows), rows, np.arange(40), predictions)
    found = selection.weights(np.arange(40), np.arange(5))
    assert found == pytest.approx(np.bincount(best, minlength=5) / len(best))


def test_errors_that_cancel_get_the_weights_that_cancel_them():
    y, error = np.random.default_rng(0).normal(size=(2, 200))
    study = study_of(y, {"a": y + error, "b": y - 3 * error, "junk": 5 * np.flip(error)})
    study.blend("mix", weights="learned")
    assert study.weights("mix") == {"a": 0.75, "b": 0.25}
    assert study.scores("mix") == pytest.approx(np.ones(10))
    assert "mix is 75% 'a' + 25% 'b'" in str(study.leaderboard())
    assert "mix is 75% 'a' + 25% 'b'" in str(study)


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        ("r2", "mean"),
        ("mae", "median"),
        (
            make_scorer(lambda y, guess: mean_absolute_error(y, guess), greater_is_better=False),
            "median",
        ),
    ],
)
def test_the_metric_decides(scoring, expected):
    y = np.random.default_rng(0).lognormal(size=200)
    guesses = {"mean": np.full(200, y.mean()), "median": np.full(200, np.median(y))}
    study = study_of(y, guesses, scoring=scoring, repeats=1).blend("mix", weights="learned")
    assert study.weights("mix")[expected] == 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"groups": np.arange(90) // 6},
        {"time": np.arange(90)},
        {"cv": TimeSeriesSplit(3, gap=10)},
        {"cv": LeaveOneOut(), "scoring": "mae"},
    ],
    ids=str,
)
def test_only_a_folds_training_rows_move_its_weights(options):
    y = np.random.default_rng(1).normal(size=90)
    guesses = noisy_guesses(y, 4)
    plain = study_of(y, guesses, **options).blend("mix", weights="learned")
    for fold in (1, len(plain.folds) - 1):
        is_training = np.isin(np.arange(90), plain.folds[fold][0])
        for kept, stays in ((is_training, True), (~is_training, False)):
            changed = study_of(np.where(kept, y, guesses["m2"]), guesses, **options)
            changed.blend("mix", weights="learned")
            is_same = np.array_equal(on_fold(changed, "mix", fold), on_fold(plain, "mix", fold))
            if stays or fold > 1:  # An early forward fold may have no tested row to learn from.
                assert is_same == stays


def test_on_noise_its_score_is_not_optimistic():
    best, blended = [], []
    for seed in range(25):
        random = np.random.default_rng(seed)
        guesses = {f"m{k}": random.dirichlet([3, 3], 60) for k in range(20)}
        study = study_of(np.arange(60) % 2, guesses, scoring="roc_auc", repeats=1)
        best.append(max(study.scores(name).mean() for name in guesses))
        blended.append(study.blend("mix", weights="learned").scores("mix").mean())
    assert np.mean(best) > 0.62
    assert np.mean(blended) == pytest.approx(0.5, abs=0.04)


def test_a_blend_stays_small_and_is_the_same_when_asked_again():
    y = np.random.default_rng(0).normal(size=100)
    study = study_of(y, noisy_guesses(y, 30)).blend("mix", weights="learned")
    weights = study.weights("mix")
    assert (len(weights), sum(weights.values())) == (8, pytest.approx(1))
    assert study.blend("again", weights="learned").weights("again") == weights
    assert study.leaderboard().tried == 31


def test_the_final_model_has_those_weights_and_one_fit_for_all_tree_counts():
    X, y = table()
    booster = GradientBoostingRegressor(n_estimators=5, learning_rate=0.5, random_state=0)
    study = fw.Study(X, y, repeats=1, n_jobs=1).add("booster", booster)
    study.sweep("booster", n_estimators=[2, 40])
    study.add("tree", DecisionTreeRegressor(random_state=0)).blend("mix", weights="learned")
    weights, model = study.weights("mix"), study.fit("mix")
    assert sum("booster" in name for name in weights) > 1
    assert sum(isinstance(each, GradientBoostingRegressor) for each in model.estimators_) == 1
    expected = sum(weight * study.fit(name).predict(X) for name, weight in weights.items())
    assert model.predict(X) == pytest.approx(expected)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy", "f1_macro", "roc_auc_ovr"])
def test_classifiers_are_blended_and_those_without_probabilities_left_out(scoring):
    X, y = labelled(150, ("low", "mid", "high"))
    study = fw.Study(X, y, scoring=scoring, repeats=1, n_jobs=1)
    study.add("linear", LogisticRegression()).add("tree", DecisionTreeClassifier(max_depth=1))
    if scoring in ("accuracy", "f1_macro"):
        study.add("svm", SVC())
        with pytest.raises(fw.FoldwiseError, match="averaged by their probabilities"):
            study.blend("no", ["linear", "svm"], "learned")
    weights = study.blend("mix", weights="learned").weights("mix")
    assert "svm" not in weights
    assert get_scorer(scoring)(study.fit("mix"), X, y) > get_scorer(scoring)(
        study.fit("tree"), X, y
    )
    if scoring == "neg_log_loss":
        assert -study.scores("mix").mean() == pytest.approx(
            log_loss(y[~study.holdout.mask], study.predictions("mix").dropna())
        )


def test_the_holdout_does_not_move_the_weights():
    X, y = table()
    held = np.arange(120) >= 90

    def weights(target):
        study = fw.Study(X, target, holdout=held, repeats=1, n_jobs=1)
        study.add("ridge", Ridge(alpha=30)).add("tree", DecisionTreeRegressor())
        return study.add("mean", DummyRegressor()).blend("mix", weights="learned").weights("mix")

    assert weights(y) == weights(y.where(~held, 100))


def test_the_leaderboard_chooses_a_blend_over_the_member_that_was_luckiest(tmp_path):
    for seed in range(50):
        random = np.random.default_rng(seed)
        y = random.normal(size=80)
        shared = y + random.normal(size=80)
        guesses = {f"m{k}": shared + 0.05 * random.normal(size=80) for k in range(6)}
        study = study_of(y, {"poor": shared + 1} | guesses).blend("mix", weights="learned")
        board = study.leaderboard()
        if board.winner != "mix" and len(study.weights("mix")) > 1:
            break
    assert board.choice == board.to_dict()["choice"] == "mix"
    assert str(board).startswith('Use "mix"')
    assert "Use “mix”" in study.report(tmp_path / "r.html").read_text(encoding="utf-8")


def test_bad_requests_are_refused():
    study = fw.Study(*table())
    with pytest.raises(fw.FoldwiseError, match="needs members"):
        study.blend("mix", weights="learned")
    study.add("ridge", Ridge())
    with pytest.raises(fw.FoldwiseError, match="weights='learned' it may be left out"):
        study.blend("mix")
    with pytest.raises(fw.FoldwiseError, match="or say 'learned'"):
        study.blend("mix", ["ridge"], "learnt")


def test_a_poor_candidate_does_not_spoil_the_first_forward_fold():
    y = np.random.default_rng(0).normal(size=120)
    study = study_of(y, noisy_guesses(y, 2) | {"junk": y + 50}, time=np.arange(120))
    study.blend("mix", weights="learned")
    assert study.scores("mix")[0] > max(study.scores("m0")[0], study.scores("m1")[0])
