import numpy as np
import pytest
from scipy import stats

from stream_gmm.detection.calibration import Calibration, bin_of, surprise
from support.batches import make_events
from support.traffic import Judged, judged_numbers, traffic


def calibrated(scores, attack=0.0):
    """The function from scores to surprises."""
    calibration = Calibration([])
    bins = np.array([[bin_of(score)] for score in scores], np.uint8)
    calibration.count(np.zeros(len(scores), np.int64), bins, np.ones(len(scores)))
    calibration.refit(np.full(3, attack))
    return np.vectorize(lambda score: surprise(calibration.curves, 0, 0, score))


@pytest.mark.parametrize("law", [stats.gamma(0.8, scale=2), stats.gamma(5), stats.weibull_min(0.7)])
def test_p_values_agree_with_the_true_tail(law):
    calibration = calibrated(law.rvs(200_000, random_state=0))
    truth = np.array([0.5, 0.1, 0.01, 0.001])
    assert np.exp(-calibration(law.isf(truth))) == pytest.approx(truth, rel=0.3)


def test_abuse_in_the_tail_does_not_drag_the_threshold():
    rng = np.random.default_rng(0)
    honest = rng.exponential(size=100_000)
    calibration = calibrated(np.append(honest, rng.uniform(15, 100, 150)))
    assert 0.0003 < (calibration(honest) > -np.log(0.001)).mean() < 0.002
    assert calibration(np.array([15.0])) > -np.log(0.001)


def test_a_common_oddity_in_the_tail_is_not_all_taken_for_abuse():
    rng = np.random.default_rng(0)
    scores = np.append(rng.exponential(size=100_000), rng.normal(30, 3, 2000))
    assert (calibrated(scores)(scores) > -np.log(0.001)).mean() < 0.003


def test_under_attack_a_tail_that_is_full_of_abuse_is_not_believed():
    rng = np.random.default_rng(0)
    scores = np.append(rng.exponential(size=100_000), rng.uniform(10, 30, 4000))
    assert calibrated(scores)(12.0) < 5 < -np.log(0.001) < calibrated(scores, attack=1)(12.0)


@pytest.mark.parametrize("seed", range(20))
def test_surprise_is_finite_and_never_falls_as_the_score_rises(seed):
    rng = np.random.default_rng(seed)
    scores = rng.choice(rng.normal(0, 10.0 ** rng.integers(-2, 7), 1 + seed), 2**seed % 5000)
    surprises = calibrated(scores)(np.sinh(np.linspace(-20, 20, 5000)))
    assert np.isfinite(surprises).all() and surprises[0] >= 0
    assert (np.diff(surprises) >= 0).all()


@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy", "random"])
@pytest.mark.parametrize("fields", [1, 20])
def test_clean_tables_are_flagged_at_the_alert_rate(draw, fields):
    numbers = getattr(np.random.default_rng(0), draw)(size=(40_000, fields))
    p_value = judged_numbers(numbers).p_value
    assert 0.005 < (p_value < 0.01).mean() < 0.02
    assert (p_value < 0.001).mean() < 0.002


def test_the_alert_rate_moves_the_threshold_and_nothing_else():
    table = traffic(10_000)
    strict, loose = (Judged(table, detection={"alert_rate": rate}) for rate in (0.001, 0.02))
    assert (strict.p_value == loose.p_value).all()
    assert (loose.flagged == (loose.p_value < 0.02)).all()
    threshold = loose.engine.status().model.threshold
    assert (loose.score[-5000:] > threshold).mean() == pytest.approx(0.02, rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_a_tight_and_remote_honest_mode_raises_no_storm(seed):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(rng.choice([20, 200], (100_000, 1), p=[0.9, 0.1]), 2)
    assert judged_numbers(numbers).flagged.mean() < 0.002


@pytest.mark.parametrize("seed", range(3))
def test_the_end_of_the_warm_up_raises_no_storm_among_first_seen_players(seed):
    rng = np.random.default_rng(seed)
    amounts = rng.choice([5, 100], 3000) * rng.lognormal(0, 0.1, 3000)
    assert Judged(make_events(amount=amounts)).flagged.sum() < 10


@pytest.mark.parametrize("seed", range(3))
def test_few_players_of_whom_one_is_far_the_busiest_are_flagged_at_the_alert_rate(seed):
    rng = np.random.default_rng(seed)
    player = rng.integers(16, size=30_000) * (rng.random(30_000) < 0.3)
    table = traffic(30_000, days=0.6, player=[f"p{number}" for number in player], country="de")
    table["amount"] = rng.lognormal(2, np.where(player, 0.4, 0.6))
    assert Judged(table).flagged.mean() < 0.002
