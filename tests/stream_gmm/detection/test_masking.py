"""Abuse must not become normal by repetition, while a change among many players must."""

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from support.batches import column, judge, make_events
from support.traffic import DAY, HOUR, Judged, events_of, judged_numbers, planted, traffic


@pytest.mark.parametrize(
    ("gaps", "abuse"),
    [
        ([5] * 30, {"amount": 0.99}),
        ([0], {"amount": 300.0}),
        ([300] * 6, {"amount": 90.0, "country": "br"}),
        ([600] * 6, {"amount": 20.0, "type": "refund"}),
    ],
    ids=["card testing", "large amounts", "takeover", "refunds"],
)
def test_an_account_that_repeats_its_abuse_for_weeks_is_still_flagged(gaps, abuse):
    table = traffic(days=40)
    for day in np.arange(10, 40, 0.5):
        table = planted(table, day, gaps, **abuse)
    last = Judged(table).caught[-len(gaps) :]
    assert last[-1] and last.mean() > 0.6


def test_a_bot_that_makes_a_third_of_all_events_hides_neither_itself_nor_others():
    table = planted(traffic(), 10, [80] * 10_000, player="bot", amount=400.0)
    judged = Judged(planted(table, 19.9, player="p1", amount=400.0))
    assert judged.caught.mean() > 0.99 and judged.caught[-1]
    assert judged.engine.status().model.drift < 0.25


def test_abuse_that_fills_a_third_of_the_warm_up_is_flagged_there_and_later():
    table = traffic(8000)
    for account in range(10):
        table = planted(table, account / 10, [5] * 35, player=f"bot{account}", amount=0.99)
    caught = Judged(planted(table, 15, [5] * 35, player="late", amount=0.99)).caught
    assert caught[:-35].mean() > 0.7 and caught[-35:].mean() > 0.8


def test_a_glitch_that_hits_one_event_in_a_hundred_stays_likelier_than_anything_honest():
    table = traffic(40_000, players=2000)
    hit = np.random.default_rng(1).random(40_000) < 0.01
    table["amount"][hit] *= 100
    score = Judged(table).score
    assert (score[hit][-100:] > np.quantile(score[~hit], 0.999)).mean() > 0.95


def test_a_repeated_cluster_of_outliers_in_a_table_earns_no_component():
    rng = np.random.default_rng(0)
    numbers, odd = rng.normal(size=(20_000, 4)), rng.random(20_000) < 0.1
    numbers[odd] = rng.normal(4, 0.1, (odd.sum(), 4))
    score = judged_numbers(numbers).score
    assert score[odd][-500:].min() > np.quantile(score[~odd], 0.999)


@pytest.mark.parametrize("players", [True, False])
@pytest.mark.parametrize(("low", "high", "share_high"), [(5, 100, 0.5), (10, 30, 0.2)])
def test_an_amount_between_two_modes_is_flagged(players, low, high, share_high):
    rng = np.random.default_rng(0)
    modes = np.where(rng.random(12_000) < share_high, high, low)
    table = traffic(12_000, amount=modes * rng.lognormal(0, 0.07, 12_000))
    between = round((low * high) ** 0.5, 2)
    for day in range(8, 20):
        table = planted(table, day, player=f"p{3 * day}", amount=between)
    judged = Judged(table, events={} if players else {"player": False})
    assert judged.caught.all()
    reason = judged.planted_alerts[0].reasons[0]
    assert (reason.feature, reason.actual) == ("amount", between)
    assert min(abs(reason.typical / mode - 1) for mode in (low, high)) < 0.2


def test_a_new_price_that_many_players_pay_is_soon_accepted():
    rng = np.random.default_rng(0)
    amounts = rng.choice([0.99, 4.99, 99.99], 40_000)
    on_sale = (np.arange(40_000) > 25_000) & (rng.random(40_000) < 0.3)
    amounts[on_sale] = 19.99
    assert 1 <= Judged(make_events(amount=amounts)).flagged[on_sale].sum() <= 15


def test_a_player_who_moves_abroad_is_soon_at_home_there():
    table = planted(traffic(), 12, [8 * HOUR] * 10, country="br")
    judged = Judged(table)
    first, *_, last = judged.p_value[judged.planted]
    assert first < 0.01 and last > 0.05


def drift_after(table, size):
    return (
        Judged({name: values[:size] for name, values in table.items()}).engine.status().model.drift
    )


def test_drift_tells_a_changed_economy_from_a_few_abusers():
    table = traffic(60_000, players=3000)
    attacked = table
    for account in range(10):
        attacked = planted(attacked, 6.9, [20] * 30, player=f"bot{account}", amount=0.99)
    changed = table | {"amount": table["amount"] * np.where(np.arange(60_000) < 20_000, 1, 3)}
    assert drift_after(table, 21_500) < 0.1
    assert drift_after(attacked, 21_500) < 0.1
    assert drift_after(changed, 21_500) > 0.8
    assert drift_after(changed, 60_000) < 0.1


def test_abuse_is_found_again_soon_after_all_prices_change():
    table = traffic(60_000, players=3000)
    table["amount"][40_000:] *= 10
    judged = Judged(planted(table, 19, [1] * 20, player=[f"p{n}" for n in range(20)], amount=8000))
    assert judged.caught.all()


def test_a_change_of_prices_marks_events_as_drifted_for_a_while():
    table = traffic(40_000, players=2000)
    table["amount"][20_000:] *= 3
    drifted = column(judge(Engine(Settings()), [events_of(table)]), "drifted")
    assert drifted[20_500:21_000].all()
    assert not drifted[5000:20_000].any() and not drifted[35_000:].any()


def test_a_takeover_is_found_in_the_first_hours_of_a_busy_stream():
    table = traffic(12_000, players=1000, days=0.15)
    table = planted(table, 0.14, [60] * 5, amount=60.0, country="br")
    assert Judged(table).caught[1:].all()


def test_players_gaining_a_past_is_no_drift():
    events = events_of(traffic(8000, players=100, days=0.1))
    assert not column(judge(Engine(Settings()), [events]), "drifted").any()


def test_a_number_between_two_modes_is_flagged_among_other_fields():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(10_000, 4))
    numbers[:, 0] += rng.choice([0, 20], 10_000)
    numbers[-1] = 10, 0, 0, 0
    judged = judged_numbers(numbers)
    assert judged.flagged[-1] and judged.alerts[-1].reasons[0].feature == "f0"


def shop_with_a_discount(share, days):
    """From day 10, this share of the swords goes for a tenth of the price."""
    table, rng = traffic(), np.random.default_rng(0)
    table["item"] = rng.choice(["sword", "shield"], len(table["time"]))
    day = (table["time"] - table["time"][0]) / DAY
    cheap = (table["item"] == "sword") & (abs(day - 10 - days / 2) < days / 2)
    table["planted"] = cheap & (rng.random(len(day)) < share)
    table["amount"] = np.where(table["item"] == "sword", 20.0, 8.0) / (1 + 9 * table["planted"])
    return table


@pytest.mark.parametrize("days", [2, 7])
def test_a_deep_discount_that_everyone_gets_is_a_sale_and_so_is_its_end(days):
    assert Judged(shop_with_a_discount(1, days)).flagged[9000:].sum() < 100


def test_a_deep_discount_that_only_some_get_stays_flagged():
    assert Judged(shop_with_a_discount(0.3, 1)).caught.mean() > 0.9


def test_a_rush_on_a_rarely_bought_item_at_a_tenth_of_its_price_stays_flagged():
    table = traffic(item="shield", amount=8.0)
    table["item"][::500], table["amount"][::500] = "relic", 20.0
    buyers = [f"p{number}" for number in range(200)]
    rush = planted(table, 15, [60] * 200, player=buyers, item="relic", amount=2.0)
    assert Judged(rush).caught.mean() > 0.9
