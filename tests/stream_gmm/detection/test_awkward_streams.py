"""Inputs that break streaming detectors."""

import pickle
from datetime import UTC, datetime

import numpy as np
import pytest

from support.batches import make_events
from support.traffic import DAY, Judged, events_of, judged_numbers, planted, traffic


@pytest.mark.parametrize("prices", [[4.99], [4.99] * 9 + [99.99]])
def test_tied_scores_raise_no_storm(prices):
    amounts = np.random.default_rng(0).choice(prices, 10_000)
    assert Judged(make_events(amount=amounts)).flagged.sum() <= 10


def test_an_outlier_is_flagged_again_after_an_ordinary_event():
    table = planted(traffic(5000), 15, [1, 1, 1], player=["a", "b", "c"], amount=[900, 8, 900])
    assert Judged(table).caught.tolist() == [True, False, True]


@pytest.mark.parametrize("factor", [3, 1 / 3, 100])
def test_flags_rise_and_then_settle_when_all_prices_change_for_good(factor):
    table = traffic(80_000, players=4000)
    table["amount"][30_000:] *= factor
    judged = Judged(table)
    flagged = judged.flagged
    assert flagged[30_000:30_300].any() or factor < 1
    assert flagged[60_000:].mean() < 0.002
    assert 0.002 < (judged.p_value[60_000:] < 0.01).mean() < 0.02


def test_an_event_dated_far_off_changes_no_other_players_verdicts():
    table = planted(traffic(5000), 15, player="stray")
    scores = []
    for year in (2026, 2099, 1970):
        table["time"][table["planted"]] = datetime(year, 1, 1, tzinfo=UTC).timestamp()
        scores.append(Judged(table).score)
    assert (scores[0] == scores[1]).all() and (scores[0] == scores[2]).all()


def test_a_wrong_date_does_not_hide_the_same_players_later_burst():
    table = planted(traffic(5000), 10, planted=False, event_id="stray")
    table = planted(table, 15, [5] * 20)
    table["time"][table["event_id"] == "stray"] += 70 * 365 * DAY
    assert Judged(table).caught[5:].all()


@pytest.mark.parametrize("days_late", [range(20), range(20, 0, -1), [0, 9, 1, 8, 2, 7, 3, 6]])
def test_late_events_that_arrive_together_are_no_burst(days_late):
    table = planted(traffic(5000), 15, [1] * len(days_late))
    table["time"][table["planted"]] -= np.array(days_late) * DAY
    judged = Judged(table)
    assert np.isfinite(judged.score).all()
    assert not judged.caught.any()


def test_dates_without_times_raise_no_storm_and_still_show_a_burst():
    table = planted(traffic(), 15.5, [5] * 25)
    table["time"] -= table["time"] % DAY
    judged = Judged(table)
    assert judged.flagged[~judged.planted].mean() < 0.002
    assert judged.caught[-10:].all()
    assert judged.planted_alerts[-1].summary.count("events with one timestamp") == 1


def test_a_producers_retries_are_no_burst():
    table = planted(traffic(5000), 15, [1] * 30, event_id="e1")
    judged = Judged(events_of(table))
    assert len(judged.score) == 5001
    assert "e1" not in [alert.event_id for alert in judged.alerts]


def test_a_category_that_never_repeats_raises_no_storm_and_takes_no_more_memory():
    sizes = []
    for size in (15_000, 45_000):
        judged = Judged(traffic(size, country=[f"c{row}" for row in range(size)]))
        assert judged.flagged.mean() < 0.002
        state = judged.engine.state()
        sizes.append(len(pickle.dumps([state["model"], state["learning"]["detector"]["names"]])))
    assert sizes[1] < 1.05 * sizes[0]


def test_a_cent_off_a_very_common_price_is_not_flagged():
    table = traffic(10_000)
    table["amount"][np.random.default_rng(1).random(10_000) < 0.3] = 4.99
    judged = Judged(planted(table, 15, amount=4.98))
    assert judged.p_value[judged.planted] > 0.05


def test_flags_settle_when_variety_follows_a_warm_up_of_one_value():
    table = traffic(40_000, players=2000)
    table["amount"][:1500] = 4.99
    assert 0.0003 < Judged(table).flagged[15_000:].mean() < 0.002

    numbers = np.random.default_rng(0).normal(50, 1000, (40_000, 2))
    numbers[:1500] = 7
    assert 0.0003 < judged_numbers(numbers).flagged[15_000:].mean() < 0.002


@pytest.mark.parametrize("row", [500, 3000])
def test_an_absurd_amount_is_flagged_and_leaves_later_scores_as_they_were(row):
    table = traffic(6000)
    plain = Judged(table)
    table["amount"][row] = 1e308
    judged = Judged(table)
    others = (np.arange(6000) > row) & (table["player"] != table["player"][row])
    assert judged.flagged[row] and np.isfinite(judged.score).all()
    assert np.quantile(np.abs(judged.score - plain.score)[others], 0.99) < 0.1


@pytest.mark.parametrize("row", [500, 3000])
def test_an_absurd_number_is_flagged_and_leaves_later_scores_as_they_were(row):
    numbers = np.random.default_rng(0).normal(size=(6000, 3))
    plain = judged_numbers(numbers)
    numbers[row] = 1e308, -1e308, 0
    judged = judged_numbers(numbers)
    assert judged.flagged[row] and np.isfinite(judged.score).all()
    # One row more or less may lead the fine mixture's first fit to another local optimum.
    assert np.corrcoef(judged.score[row + 1 :], plain.score[row + 1 :])[0, 1] > 0.98
    assert abs(np.mean((judged.score - plain.score)[row + 1 :])) < 0.1


@pytest.mark.parametrize("share_present", [1, 0.1])
def test_a_field_that_first_appears_late_is_learned(share_present):
    rng = np.random.default_rng(0)
    numbers = rng.normal([0, 5e6], [1, 1e3], (40_000, 2))
    numbers[(np.arange(40_000) < 5000) | (rng.random(40_000) > share_present), 1] = np.nan
    numbers[-1] = 0, 5e6 + 1e4
    judged = judged_numbers(numbers)
    assert np.isfinite(judged.score).all()
    assert judged.flagged[5000:].mean() < 0.003
    assert judged.flagged[-1] and judged.alerts[-1].reasons[0].feature == "f1"


def test_constant_identical_and_binary_columns_are_harmless():
    rng = np.random.default_rng(0)
    base = 1e9 + rng.normal(size=10_000)
    judged = judged_numbers(np.column_stack([base, base, base * 0, rng.random(10_000) < 0.05]))
    assert np.isfinite(judged.score).all()
    assert judged.flagged.mean() < 0.003


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("amount", [0.0, -3.0])
def test_the_shortest_logs_are_judged(size, amount):
    judged = Judged(make_events(size, amount=amount))
    assert np.isfinite(judged.score).sum() == size
    assert not judged.flagged.any()


def test_scores_do_not_depend_on_the_unit_of_money():
    table = traffic(5000)
    cents = Judged(table | {"amount": table["amount"] * 1e6})
    assert cents.score == pytest.approx(Judged(table).score, abs=0.01)


@pytest.mark.parametrize("absent", ["player", "time", "amount"])
def test_streams_without_players_times_or_amounts_are_judged(absent):
    table = planted(traffic(8000), 15, [3] * 15, amount=2000.0)
    table[absent] = np.full(8015, "" if absent == "player" else np.nan)
    judged = Judged(table, events={absent: False})
    assert judged.caught[-5:].all()
    assert judged.flagged[~judged.planted].mean() < 0.003
    assert all(alert.model_dump_json().count("nan") == 0 for alert in judged.alerts)
