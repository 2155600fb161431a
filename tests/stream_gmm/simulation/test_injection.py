import numpy as np
import pytest

from stream_gmm.events.durations import DAY
from stream_gmm.simulation import KINDS, inject_abuse
from stream_gmm.simulation.ledger import DEPOSIT, REFUND, WITHDRAWAL
from support.batches import START

SIZE = 60_000
rng = np.random.default_rng(0)
PLAYERS = rng.integers(0, 3000, SIZE)
DATES = START + np.sort(rng.integers(0, 50, SIZE)) * DAY
AMOUNTS = rng.lognormal(3, 1, SIZE).round(2)
LOG = inject_abuse(PLAYERS, DATES, AMOUNTS, PLAYERS % 7, share=0.05)


def of_kind(name):
    return LOG.take(LOG.kind == KINDS.index(name))


def test_the_log_keeps_its_own_events_in_their_order():
    honest = of_kind("honest")
    np.testing.assert_equal([honest.player, honest.time, honest.amount], [PLAYERS, DATES, AMOUNTS])
    assert np.mean(LOG.kind > 0) == pytest.approx(0.05, rel=0.2)


def test_in_a_log_of_dates_abuse_has_no_time_of_day_and_no_fixed_place_in_the_day():
    assert (LOG.time % DAY == 0).all()
    assert (np.diff(LOG.time) >= 0).all()
    abuse = np.flatnonzero(LOG.kind)
    first, after = (LOG.time.searchsorted(LOG.time[abuse], side) for side in ("left", "right"))
    quarters = np.bincount((abuse - first) * 4 // (after - first)) / len(abuse)
    assert quarters.min() > 0.15


def test_card_testing_is_many_of_the_cheapest_amounts_mostly_from_new_accounts():
    tries = of_kind("card_testing")
    accounts, counts = np.unique(tries.player, return_counts=True)
    assert counts.min() >= 6
    assert tries.amount.max() < np.quantile(AMOUNTS, 0.15)
    assert np.isin(accounts, PLAYERS).mean() < 0.5


def test_a_takeover_spends_much_on_a_known_account_mostly_from_abroad():
    thefts = of_kind("account_takeover")
    assert np.isin(thefts.player, PLAYERS).all()
    assert thefts.amount.min() > np.quantile(AMOUNTS, 0.85)
    assert 0.5 < np.mean(thefts.country != thefts.player % 7) < 1


def test_a_glitch_is_a_hundred_times_one_of_the_players_own_amounts():
    glitches = of_kind("price_glitch")
    booked = set(zip(glitches.player, (glitches.amount / 100).round(2), strict=True))
    assert booked
    assert booked <= set(zip(PLAYERS, AMOUNTS, strict=True))


def test_a_cash_out_withdraws_nearly_all_that_it_deposits():
    events = of_kind("cash_out")
    paid, taken = (events.amount[events.type == each].sum() for each in (DEPOSIT, WITHDRAWAL))
    assert 0.85 < -taken / paid < 1


def test_refund_abuse_takes_back_every_purchase():
    events = of_kind("refund_abuse")
    assert np.mean(events.type == REFUND) == 0.5
    assert np.bincount(events.player, events.amount) == pytest.approx(0, abs=1e-6)
