import numpy as np
import pytest

from stream_gmm.events.durations import DAY
from support.batches import START, make_events
from support.spenders import Follower, between, purchases


def summaries_after(days, amounts=1.0, now=100, **columns):
    """Of one player with events on these days, which come once the clock stands at `now`."""
    clock = make_events(player=["a", "b"], time=START + now * DAY)
    events = make_events(player="p", time=START + np.array(days) * DAY, amount=amounts, **columns)
    seen = Follower(clock, events).outlook("p")
    return {name: values[0] for name, values in seen.summaries._asdict().items()} | {
        "spend": seen.spend[0]
    }


def test_totals_are_exact():
    log = purchases()
    seen, player = Follower(log).outlook(), np.array(list(log.player), int)
    ids = seen.ids.astype(int)
    np.testing.assert_array_equal(seen.transactions, np.bincount(player)[ids])
    np.testing.assert_array_equal(seen.spend, np.bincount(player, log.amount)[ids])


@pytest.mark.parametrize("days", [[10, 50, 95], [95, 50, 10], [50, 95, 10], [95, 10, 50]])
def test_summaries_do_not_depend_on_the_order_of_a_players_events(days):
    summary = summaries_after(days, amounts=days)
    assert (summary["recency"], summary["tenure"], summary["active_days"]) == (5, 90, 3)
    assert summary["recent_spend"] == 95
    assert summary["daily_spend"] == pytest.approx(155 / 3)
    assert summary["recent_days"] == pytest.approx(np.exp(-np.array([90, 50, 5]) / 60).sum())


def test_a_session_of_many_purchases_is_one_active_day():
    days = 90 + np.random.default_rng(0).random(50) / 48
    assert summaries_after(days)["active_days"] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("day", "expected"), [(69.9, 0), (70.1, 1), (100, 1)])
def test_recent_spend_is_of_the_last_horizon(day, expected):
    assert summaries_after([day])["recent_spend"] == expected


def test_recent_spend_adds_up_to_the_last_horizons_revenue():
    log = purchases()
    recent = Follower(log).outlook().summaries.recent_spend
    assert recent.sum() == pytest.approx(between(log, 120, 150).amount.sum(), rel=0.02)


@pytest.mark.parametrize(
    ("kind", "amount"),
    [("refund", 4), ("refund", -4), ("", -4), ("Cash-Out", 4), ("withdrawal", 4)],
)
def test_money_that_goes_back_lowers_spend_however_it_is_written(kind, amount):
    summary = summaries_after([90, 95], [10, amount], type=["purchase", kind])
    assert (summary["spend"], summary["recent_spend"], summary["recency"]) == (6, 6, 5)


def test_a_player_who_took_out_more_than_they_paid_has_no_revenue_to_lose():
    summary = summaries_after([90, 95], [10, -50])
    assert (summary["spend"], summary["recent_spend"], summary["daily_spend"]) == (-40, 0, 0)


@pytest.mark.parametrize("amount", [1e308, -1e308, np.nan])
def test_absurd_or_absent_amounts_leave_the_summaries_finite(amount):
    assert np.isfinite(list(summaries_after([90, 95], [amount, 1]).values())).all()
