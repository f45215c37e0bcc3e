import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldwise.data.folds import Folds
from foldwise.data.predictions import Predictions
from foldwise.data.rows import Rows
from foldwise.data.splitting import draw_folds
from foldwise.inference import Design, contrast, corrected_t, dominant_rows, score_interval
from foldwise.metrics import Scorer, resolve_metric

pytestmark = pytest.mark.filterwarnings("error")


def one_fold(n):
    return Folds.from_splits([([], np.arange(n))], n)


def measure(rows, folds, losses, ignore=None, scoring="neg_mean_absolute_error"):
    """The scores and influence of a model that has these absolute errors."""
    scorer = Scorer(resolve_metric(scoring, rows), rows, folds, ignore)
    return scorer.scores_and_influence(Predictions((rows.target + losses)[folds.tested]))


def compare(ours, theirs, holdout=False, alpha=0.05, ignore=None, **columns):
    rows = Rows(np.zeros(len(ours)), **columns)
    folds = one_fold(len(rows)) if holdout else draw_folds(rows, 5, 4, 0)
    design = Design(rows, folds, ignore, fitted_once=holdout)
    evidence = [design.evidence(*measure(rows, folds, each, ignore)) for each in (ours, theirs)]
    return contrast(design, *evidence, alpha)


def losses(seed, n=60):
    return np.random.default_rng(seed).exponential(size=(2, n))


def test_on_a_holdout_even_differences_give_students_interval():
    ours, theirs = np.tile([1.0, 3.0], 15), np.full(30, 2.3)
    found, expected = compare(ours, theirs, holdout=True), stats.ttest_rel(theirs, ours)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())
    assert found.p_value == pytest.approx(expected.pvalue)


def test_the_variance_is_that_of_the_rows_plus_a_quarter_of_the_corrected_tests():
    ours, theirs = losses(0)
    gains, folds = theirs - ours, draw_folds(Rows(ours), 5, 4, 0)
    by_fold = [gains[test].mean() for _, test in folds]
    rows, corrected = stats.sem(gains) ** 2, (1 / 20 + 1 / 4) * np.var(by_fold, ddof=1)
    variance = rows + corrected / 4
    found = compare(ours, theirs)
    expected = stats.t.interval(0.95, 59, gains.mean(), np.sqrt(variance))
    assert (found.low, found.high) == pytest.approx(expected)


@given(st.integers(0, 1000), st.booleans(), st.sampled_from([1e-12, 1e12]))
def test_it_mirrors_ignores_scale_and_agrees_with_its_p_value(seed, holdout, scale):
    ours, theirs = losses(seed) ** 2
    found, swapped = compare(ours, theirs, holdout), compare(theirs, ours, holdout)
    mirrored = pytest.approx((-swapped.high, -swapped.low, swapped.p_value), rel=1e-12)
    assert (found.low, found.high, found.p_value) == mirrored
    assert compare(scale * ours, scale * theirs, holdout).p_value == pytest.approx(found.p_value)
    if found.p_value < 1:
        edge = compare(ours, theirs, holdout, alpha=found.p_value)
        assert min(abs(edge.low), abs(edge.high)) == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("holdout", [False, True])
def test_equal_evidence_is_exactly_nothing(holdout):
    found = compare(losses(0)[0], losses(0)[0], holdout)
    assert (found.difference, found.low, found.high, found.p_value) == (0, 0, 0, 1)


@pytest.mark.parametrize("holdout", [False, True])
def test_a_handful_of_rows_proves_nothing_but_a_dozen_do(holdout):
    def p_value(differing):
        return compare(np.zeros(200), 1.0 * (np.arange(200) < differing), holdout).p_value

    assert min(p_value(k) for k in range(1, 5)) > 0.05 > p_value(12)


def test_a_constant_difference_is_not_certain():
    found = compare(np.ones(60), np.full(60, 2.0))
    assert (found.low, found.high) == pytest.approx((0.95, 1.05), abs=1e-3)
    in_groups = compare(np.ones(60), np.full(60, 2.0), holdout=True, groups=np.arange(60) % 4)
    assert in_groups.p_value > 0.05


def test_a_faultless_score_is_not_certain():
    design = Design(Rows(np.zeros(100)), one_fold(100), fitted_once=True)
    low, _ = score_interval(design, design.evidence(np.ones(1), np.zeros(100)))
    assert low == pytest.approx(stats.binomtest(100, 100).proportion_ci().low, abs=0.01)


def test_copies_of_rows_in_one_group_add_nothing():
    ours, theirs = losses(1)
    copied = compare(np.repeat(ours, 5), np.repeat(theirs, 5), groups=np.arange(300) // 5)
    assert copied.low == pytest.approx(compare(ours, theirs).low)
    assert "groups" in copied.method


def test_rows_that_are_ignored_or_weightless_count_for_nothing():
    (ours, theirs), out = losses(2), np.arange(60) % 3 == 0
    expected = compare(ours[~out], theirs[~out], holdout=True).low
    assert compare(ours, theirs, holdout=True, ignore=out).low == pytest.approx(expected)
    assert compare(ours, theirs, holdout=True, weights=7.0 * ~out).low == pytest.approx(expected)


def test_a_slow_wave_in_time_is_not_taken_for_many_rows():
    time = np.random.default_rng(0).permutation(600)
    ours, theirs = 2 + np.sin(time / 40), np.full(600, 2.3)
    assert compare(ours, theirs).p_value < 1e-4
    assert compare(ours, theirs, time=time).p_value > 0.05
    both = compare(ours, theirs, time=time, groups=np.arange(600) % 50)
    assert both.p_value > 0.05
    assert "groups and blocks of time" in both.method


def test_without_influence_it_is_the_corrected_test_and_says_so():
    rows = Rows(np.zeros(60))
    folds = draw_folds(rows, 5, 4, 0)
    design, (ours, theirs) = Design(rows, folds), losses(3, 20)
    found = contrast(design, design.evidence(ours, None), design.evidence(theirs, np.zeros(240)))
    error = np.sqrt((1 / 20 + 1 / 4) * np.var(ours - theirs, ddof=1))
    expected = stats.t.interval(0.95, 19, np.mean(ours - theirs), error)
    assert (found.low, found.high) == pytest.approx(expected)
    assert "corrected" in found.method


def test_a_custom_scorer_gets_about_the_named_scorers_interval():
    def custom(model, X, y):
        return -np.abs(model.predict(X) - y).mean()

    rows = Rows(np.zeros(400))
    folds = draw_folds(rows, 5, 10, 0)
    design, found = Design(rows, folds), []
    for scoring in ("neg_mean_absolute_error", custom):
        measured = [measure(rows, folds, each, scoring=scoring) for each in losses(4, 400)]
        found.append(contrast(design, *(design.evidence(*each) for each in measured)))
    assert found[1].high - found[1].low == pytest.approx(found[0].high - found[0].low, rel=0.3)
    assert "20 bundles of rows" in found[1].method


def test_one_split_is_wider_than_a_holdout_and_one_group_has_no_bounds():
    rows, folds = Rows(np.zeros(300)), Folds.from_splits([(range(200), range(200, 300))], 300)
    measured = [measure(rows, folds, each) for each in losses(5, 300)]

    def width(design):
        found = contrast(design, *(design.evidence(*each) for each in measured))
        return found.high - found.low

    assert width(Design(rows, folds, fitted_once=True)) < width(Design(rows, folds)) < 1
    assert width(Design(Rows(rows.target, groups=np.arange(300) // 200), folds)) == np.inf


def test_repeats_help_only_where_the_shuffles_add_noise():
    rows = Rows(np.zeros(200))
    folds = draw_folds(rows, 5, 2, 0)
    design, scorer = (
        Design(rows, folds),
        Scorer(resolve_metric("neg_mean_absolute_error", rows), rows, folds),
    )

    def gain(ours, theirs):
        measured = [scorer.scores_and_influence(Predictions(each)) for each in (ours, theirs)]
        return contrast(design, *(design.evidence(*each) for each in measured)).repeat_gain

    assert gain(*losses(6, 200)[:, folds.tested]) < 0.1 < 0.3 < gain(*losses(6, 400))


def test_dominant_rows_are_named_only_where_a_few_stand_out():
    rows = Rows(np.zeros(500))
    folds = draw_folds(rows, 5, 2, 0)
    ours, theirs = losses(7, 500)

    def dominant(theirs):
        (a, on_a), (b, on_b) = measure(rows, folds, ours), measure(rows, folds, theirs)
        return dominant_rows(folds, on_a, on_b, (a - b).mean())

    assert dominant(theirs) is None
    assert dominant(ours + 1) is None
    positions, share = dominant(ours + 0.1 + np.bincount([7, 300], [60, 40], 500))
    assert list(positions) == [7, 300]
    assert share == pytest.approx(100 / 150, abs=0.02)


def test_a_mask_over_classes_adds_the_whole_corrected_variance():
    rows = Rows(np.arange(100) % 2, np.arange(2))
    folds, ignore = draw_folds(rows, 5, 4, 0), np.arange(100) < 5
    scorer = Scorer(resolve_metric("accuracy", rows), rows, folds, ignore)
    design = Design(rows, folds, ignore)
    guesses = np.random.default_rng(0).integers(2, size=(2, 100))[:, folds.tested]
    a, b = (design.evidence(*scorer.scores_and_influence(Predictions(g))) for g in guesses)
    found = contrast(design, a, b)
    assert found.high - found.low > 1.2 * np.ptp(corrected_t(design, a, b).interval)
