from dataclasses import replace

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.columns.texts import Texts
from stream_gmm.events.durations import DAY, HOUR
from stream_gmm.events.exchange_rates import UNITS_PER_DOLLAR
from stream_gmm.events.roles import Role
from stream_gmm.incidents.parameters import MAX_SERIES
from stream_gmm.simulation import Economy, Profile
from support.batches import START, cut, make_events
from support.incidents import Run, finders, gold, merged, play

WEEK, MONTH = play(7), play(30)
SPEND = {"type": "spend", "role": Role.SINK}


def repriced(events, factor, first_day, last_day, items=("sword", "shield", "bow")):
    day = (events.time - START) / DAY
    chosen = np.isin(list(events.item), items) & (first_day <= day) & (day < last_day)
    return replace(events, amount=np.where(chosen, events.amount * factor, events.amount))


def test_a_clean_month_opens_nothing():
    assert Run(MONTH).incidents() == []


def test_an_exploit_is_one_incident_whose_sentence_has_the_true_figures():
    [incident] = Run(merged(MONTH, finders(10, players=212, amount=9000))).incidents()
    usual = incident.movement.expected
    assert usual == pytest.approx(120, rel=0.15)
    assert incident.summary.startswith('"chest" paid 9,000 GOLD on average, usually about 1')
    assert ": 212 events of 212 players within 40 minutes from 2026-03-11 00:00" in incident.summary
    assert "UTC, 1,908,000 GOLD in all" in incident.summary
    assert (incident.kind, incident.major, incident.open) == ("economy", True, False)
    assert incident.money[0].money_out >= 212 * 9000
    assert sum(point.events for point in incident.movement.series) == 212


@pytest.mark.parametrize(
    ("exploit", "measure"),
    [
        ({"amount": 9000}, "amount"),
        ({"item": "sword", "amount": 5, **SPEND}, "amount"),
        ({"item": "sword", "amount": 0, **SPEND}, "amount"),
        ({"each": 20}, "repeats"),
    ],
)
def test_an_exploit_opens_within_its_first_five_players(exploit, measure):
    [incident] = Run(merged(play(10), finders(9.5, players=5, minutes=5, **exploit))).incidents()
    assert (incident.movement.measure, incident.major) == (measure, True)


def test_what_an_underpriced_item_lost_is_at_stake():
    exploit = finders(9.5, players=10, item="sword", amount=25, **SPEND)
    [incident] = Run(merged(play(10), exploit), currencies={"rates": {"GOLD": 0.01}}).incidents()
    assert incident.money[0].shortfall == pytest.approx(10 * 475)
    assert incident.at_stake == pytest.approx(47.5)


def test_a_pack_that_is_given_away_is_at_stake_at_its_price_in_its_currency():
    amount = np.where(np.arange(2000) < 1990, 600.0, 0)
    events = make_events(amount=amount, item="pack", currency="JPY", role=Role.PAYMENT)
    dollars = 600 / UNITS_PER_DOLLAR["JPY"]
    [incident] = Run(replace(events, dollars=amount / UNITS_PER_DOLLAR["JPY"])).incidents()
    assert incident.summary.startswith('"pack" cost 0 JPY on average, usually about 600 JPY')
    assert incident.at_stake == pytest.approx(10 * dollars)


def test_the_first_minutes_of_a_busy_stream_are_no_exploit():
    rng = np.random.default_rng(0)
    player = np.repeat(np.arange(20_000), rng.geometric(0.3, 20_000))
    turn = np.arange(len(player)) - player.searchsorted(player)
    assert not Run(merged(gold(player * 0.3 + turn * 60, player))).incidents()


def test_two_players_are_not_the_economy_however_much_they_do():
    assert not Run(merged(MONTH, finders(10, players=2, each=3000, amount=9000))).incidents()


def test_one_account_cannot_blind_an_item_to_an_exploit():
    teacher = gold(np.arange(0, 10 * DAY, 60), "teacher", amount=9000)
    [incident] = Run(merged(MONTH, teacher, finders(12, amount=9000))).incidents()
    assert incident.players > 35


def test_a_wave_of_refunds_is_a_crowd():
    refunds = {"type": "refund", "role": Role.REVERSAL, "item": ""}
    usual = gold(np.arange(0, 30 * DAY, HOUR), np.arange(720), **refunds)
    [incident] = Run(merged(MONTH, usual, finders(10, players=90, **refunds))).incidents()
    assert (incident.movement.measure, incident.movement.actual) == ("crowd", 91)
    assert incident.summary.startswith('"refund" had up to 91 players in an hour, usually no more')


def test_a_daily_rush_is_expected_and_a_weekly_one_soon_is():
    daily = [finders(day + 0.25, players=300) for day in range(30)]
    assert not Run(merged(MONTH, *daily)).incidents()
    assert len(Run(merged(MONTH, *daily[5::7])).incidents()) == 1


@pytest.mark.parametrize("every", [1, 7])
def test_a_happy_hour_is_no_news_from_its_third_time_on(every):
    hours = [finders(day + 0.5, amount=1200) for day in range(1, 30, every)]
    run = Run(merged(MONTH, *hours))
    assert len(run.incidents()) == run.tracker.counts().became_major["economy"] == 2


def test_a_few_who_claim_twice_are_no_incident_and_many_are_a_mild_one():
    once_a_day = gold(np.arange(0, 9 * DAY, 60), np.arange(9 * 1440))
    assert not Run(merged(once_a_day, finders(8, players=8, minutes=5, each=2))).incidents()
    [incident] = Run(merged(once_a_day, finders(8, players=50, each=2))).incidents()
    assert (incident.movement.actual, incident.major) == (2, False)


def test_a_day_on_which_everything_is_busy_is_no_incident():
    rush = play(1, a_day=12_000, seed=1)
    assert not Run(merged(MONTH, replace(rush, time=rush.time + 15 * DAY))).incidents()


@pytest.mark.parametrize(("factor", "days"), [(0.6, 3), (0.6, 12), (0.2, 2), (0.05, 2)])
def test_a_sale_is_one_incident_and_its_end_is_none(factor, days):
    [sale] = Run(repriced(MONTH, factor, 10, 10 + days)).incidents()
    assert (sale.movements, sale.major) == (3, False)


@pytest.mark.parametrize(("factor", "major"), [(0.15, False), (0.05, False), (0.01, True)])
def test_a_price_that_falls_for_everyone_is_a_sale_unless_no_sale_is_so_deep(factor, major):
    run = Run(repriced(WEEK, factor, 4, 6, ["sword"]))
    assert [each.major for each in run.incidents()] == [major]
    assert run.tracker.counts().became_major.total() == major


def test_a_deep_discount_that_only_some_players_get_is_an_exploit():
    [incident] = Run(merged(WEEK, finders(5.7, item="sword", amount=50, **SPEND))).incidents()
    assert incident.major


def test_a_deep_discount_that_players_buy_again_and_again_is_an_exploit():
    hoarders = finders(5, each=20, item="sword", amount=500, **SPEND)
    [incident] = Run(repriced(merged(WEEK, hoarders), 0.1, 5, 6, ["sword"])).incidents()
    assert incident.major


@pytest.mark.parametrize("exploit", [{"amount": 9000}, {"item": "sword", "amount": 10, **SPEND}])
def test_an_exploit_during_a_sale_is_an_incident_of_its_own(exploit):
    sale, found = Run(merged(repriced(MONTH, 0.6, 10, 13), finders(11, **exploit))).incidents()
    assert (sale.major, found.major, found.movement.players) == (False, True, 40)


def test_a_passing_episode_is_not_learned():
    flood = finders(10, players=3000, minutes=600, each=3, amount=9000)
    _, again = Run(merged(MONTH, flood, finders(12, players=5, amount=9000))).incidents()
    assert again.players == 5


def test_an_item_with_a_short_past_does_not_learn_an_exploit_while_it_goes_on():
    first, again = Run(
        merged(play(4), *(finders(day, amount=1200) for day in (1.5, 3)))
    ).incidents()
    assert first.players == 40 and again.players >= 38
    assert again.major


def test_a_lasting_change_is_learned_and_then_watched():
    dearer = repriced(MONTH, 3, 8, 99, ["sword"])
    change, exploit = Run(merged(dearer, finders(26, item="sword", amount=50, **SPEND))).incidents()
    assert change.end.timestamp() < START + 15 * DAY
    assert exploit.movement.expected == 1500


def test_a_dear_new_item_is_a_launch_and_pages_nobody():
    launch = finders(10, players=2000, minutes=5000, item="dragon", amount=40_000, **SPEND)
    [incident] = Run(merged(MONTH, launch)).incidents()
    assert not incident.major
    assert "where its flow is usually" in incident.summary


@pytest.mark.parametrize(("amount", "major"), [(1200, False), (12_000, True)])
def test_a_new_reward_is_an_exploit_only_if_it_is_far_beyond_generous(amount, major):
    [incident] = Run(merged(WEEK, finders(5, 15, item="season", amount=amount))).incidents()
    assert incident.major == major


@pytest.mark.parametrize("discount", [0.85, 0.95])
def test_a_deep_sale_of_stacks_and_of_prices_that_grow_with_the_level_pages_nobody(discount):
    profile = Profile.draw(3, gameplay=True)
    gameplay = replace(profile.gameplay, sale_discount=discount)
    profile = replace(profile, sale_day=5, gameplay=gameplay)
    engine = Engine(Settings())
    for decoded, _ in Economy(seed=3, players=1500, days=6, abuse=0, profile=profile).batches():
        engine.process(decoded.events)
    assert engine.incidents.counts().opened["economy"] >= 1
    assert not engine.incidents.counts().became_major["economy"]


def test_a_window_without_alerts_opens_no_incident():
    window = {"start": "2026-03-11", "end": "2026-03-11", "alert": False}
    events = merged(MONTH, finders(10, amount=9000))
    assert not Run(events, detection={"windows": [window]}).incidents()


def test_wrong_timestamps_neither_raise_nor_hide_an_incident():
    events = merged(MONTH, finders(10, amount=9000))
    clean, rng = Run(events).incidents(), np.random.default_rng(0)
    honest = np.flatnonzero(events.amount != 9000)
    events.time[rng.choice(honest, 300)] += rng.choice([-START, -400 * DAY, 400 * DAY, 1e11], 300)
    events.time[0] = 4e9
    [incident] = Run(events).incidents()
    assert (incident.start, incident.end) == (clean[0].start, clean[0].end)
    assert not incident.open


@pytest.mark.parametrize("missing", ["time", "player", "hours"])
def test_an_exploit_is_found_in_a_log_that_lacks_a_field(missing):
    events, fields = merged(MONTH, finders(10, amount=9000)), {missing: False}
    if missing == "time":
        events = replace(events, time=np.full(len(events), np.nan))
    elif missing == "player":
        events = replace(events, player=Texts.absent(len(events)))
    else:
        events, fields = replace(events, time=events.time // DAY * DAY), {}
    [incident] = Run(events, events=fields).incidents()
    assert (incident.movement.events, incident.movement.actual) == (40, 9000)


def test_countless_items_stay_within_the_table_and_hide_no_exploit():
    time = np.linspace(0, 12 * DAY, 150_000)
    junk = gold(time, np.arange(len(time)), np.arange(len(time)), type="loot")
    events = merged(junk, play(12), finders(11, amount=9000))
    whole, parts = Run(events), Run(*cut(events, range(0, len(events), 7001)))
    assert [each.players for each in whole.incidents()] == [40]
    np.testing.assert_equal(whole.tracker.state(), parts.tracker.state())
    assert len(whole.tracker.state()["monitor"]["series"]) <= MAX_SERIES


def test_amounts_of_any_size_are_harmless():
    amounts = np.resize([0, 5e-324, 1e-9, 1, -1, 1e15, 1e300, np.nan], 4000)
    quantities = np.resize([np.nan, 0, -1, 1e-300, 3], 4000)
    for incident in Run(make_events(amount=amounts, quantity=quantities, item="x")).incidents():
        assert incident.model_validate_json(incident.model_dump_json()) == incident
