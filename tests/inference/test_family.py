import numpy as np
import pytest
from scipy import stats

from foldwise.data.predictions import Predictions
from foldwise.data.rows import Rows
from foldwise.data.splitting import draw_folds
from foldwise.inference import Design, Family, contrast, still_in_race
from foldwise.metrics import Scorer, resolve_metric

pytestmark = pytest.mark.filterwarnings("error")

N = 1000
ROWS = Rows(np.zeros(N))
FOLDS = draw_folds(ROWS, 5, 4, 0)
DESIGN = Design(ROWS, FOLDS)
ERROR = np.sqrt(1.4 / N)
"""About the standard error of one candidate's score."""


def evidence_of(gains, folds=FOLDS, design=DESIGN):
    """Candidates that score 10 below their mean gain, which has one entry a row or a slot."""
    scorer = Scorer(resolve_metric("neg_mean_absolute_error", ROWS), ROWS, folds)
    by_slot = gains[:, folds.tested] if gains.shape[1] == N else gains[:, : len(folds.tested)]
    return [design.evidence(*scorer.scores_and_influence(Predictions(10 - g))) for g in by_slot]


def noise(count, seed=0, size=N):
    return np.random.default_rng(seed).normal(size=(count, size))


def adjusted(evidence, a, b, unseen=0, against=None):
    family = Family(DESIGN, evidence, unseen, against)
    return family.estimates(evidence[a], evidence[b], is_against=against in (a, b))[0]


def critical_value(evidence, **options):
    joint, alone = adjusted(evidence, 1, 0, **options), contrast(DESIGN, *evidence[1::-1])
    return stats.t.ppf(0.975, N - 1) * (joint.high - joint.low) / (alone.high - alone.low)


def test_independent_candidates_get_dunnetts_and_tukeys_critical_values():
    evidence = evidence_of(noise(10))
    assert critical_value(evidence, against=0) == pytest.approx(2.69, abs=0.06)  # Dunnett (1964)
    tukey = stats.studentized_range.ppf(0.95, 10, N) / np.sqrt(2)
    assert critical_value(evidence) == pytest.approx(tukey, abs=0.06)
    assert critical_value(evidence, against=5) == critical_value(evidence)


def test_candidates_along_one_line_cost_almost_nothing():
    start, direction = noise(2)
    evidence = evidence_of(start + np.outer(np.linspace(0, 0.3, 30), direction))
    assert critical_value(evidence, against=0) == pytest.approx(1.98, abs=0.05)


def test_unseen_candidates_count_by_bonferroni():
    evidence = evidence_of(noise(2))
    for against, tests in ((0, 9), (None, 45)):
        expected = stats.t.isf(0.025 / tests, N - 1)
        assert critical_value(evidence, unseen=8, against=against) == pytest.approx(expected)


def test_a_huge_family_is_sampled_on_the_safe_side():
    count = 400
    tukey = stats.studentized_range.ppf(0.95, count, N) / np.sqrt(2)
    bonferroni = stats.t.isf(0.025 / (count * (count - 1) / 2), N - 1)
    assert tukey - 0.05 < critical_value(evidence_of(noise(count))) <= bonferroni


def test_the_order_of_the_candidates_changes_nothing():
    evidence = evidence_of(noise(8))
    forward, backward = Family(DESIGN, evidence, 0, 0), Family(DESIGN, evidence[::-1], 0, 7)
    assert adjusted(evidence, 3, 0, against=0) == adjusted(evidence[::-1], 4, 7, against=7)
    assert adjusted(evidence, 3, 2, against=0) == adjusted(evidence[::-1], 4, 5, against=7)
    assert adjusted(evidence, 3, 0, against=0).low == -adjusted(evidence, 0, 3, against=0).high
    assert forward.expected_score(2) == backward.expected_score(5)


def test_twins_and_a_lone_candidate_need_no_adjustment():
    twins = evidence_of(noise(1)) * 3
    family = Family(DESIGN, twins)
    assert (adjusted(twins, 1, 0).high, adjusted(twins, 1, 0).p_value) == (0, 1)
    assert family.expected_score(0) == Family(DESIGN, twins[:1]).expected_score(0) == twins[0].score


@pytest.mark.parametrize("is_against", [True, False])
def test_the_quick_verdict_is_that_of_the_adjusted_interval(is_against):
    evidence = evidence_of(noise(30) + ERROR * np.linspace(0, 9, 30)[:, np.newaxis])
    family = Family(DESIGN, evidence, against=0)
    expected = [family.estimates(each, evidence[0], is_against)[0].low > 0 for each in evidence]
    assert [family.is_above_zero(each, evidence[0], is_against) for each in evidence] == expected
    assert 5 < sum(expected) < 25


@pytest.mark.parametrize(("lead", "also_rans"), [(0, 0), (0, 10), (7, 0)])
def test_the_expected_score_is_near_the_winners_true_one(lead, also_rans):
    true = ERROR * np.r_[lead, np.zeros(29), np.full(also_rans, -15)]
    errors = []
    for seed in range(15):
        evidence = evidence_of(noise(len(true), seed) + true[:, np.newaxis])
        winner = int(np.argmax([each.score for each in evidence]))
        errors.append(Family(DESIGN, evidence).expected_score(winner) + 10 - true[winner])
    # The best of 30 equals is about 1.7 of these too high.
    assert abs(np.mean(errors)) < 0.45 * ERROR


def test_a_race_stops_the_hopeless_and_keeps_the_value_that_ends_on_top():
    true = ERROR * np.r_[0, -0.2, -0.4, -0.6, np.full(4, -15)][:, np.newaxis]
    for seed in range(10):
        gains = true + noise(8, seed)[:, FOLDS.tested] + noise(8, seed + 100, 4 * N)
        best = np.argmax([each.score for each in evidence_of(gains)])
        for look in (1, 2, 3):
            folds = FOLDS.first_repeats(look)
            design = Design(ROWS, folds)
            running = still_in_race(design, evidence_of(gains, folds, design), look, 4)
            assert running[best]
            assert not running[4:].any()
