from dataclasses import replace

import numpy as np
import pytest

from stream_gmm.events.durations import DAY, HOUR
from support.batches import START, make_events
from support.spenders import DOLLAR, Follower, between, inserted, purchases

IN_2099 = 4_070_908_800.0
LOG = purchases(days=70)


def assert_same(report, expected):
    assert list(report) == list(expected)
    np.testing.assert_allclose(list(report.values()), list(expected.values()), rtol=1e-12)


def recency(follower, player):
    return follower.outlook(player).summaries.recency[0]


@pytest.mark.parametrize("time", [IN_2099, 0.0, START + 250 * DAY], ids=["2099", "1970", "autumn"])
@pytest.mark.parametrize("place", [0, 1, 700, len(LOG)])
@pytest.mark.parametrize("player", ["stranger", LOG.player[800]])
def test_a_wrong_date_changes_nothing_for_other_players(time, place, player):
    spoiled = Follower(inserted(LOG, place, player=player, time=time))
    assert_same(spoiled.report(without=[player]), Follower(LOG).report(without=[player]))
    assert 0 < spoiled.outlook(player).churn[0] < 1


def test_a_wrong_date_changes_nothing_in_a_log_where_hours_pass_between_events():
    log = purchases(players=40, days=120)
    clean = Follower(log).report()
    for place in range(0, len(log), 29):
        spoiled = Follower(inserted(log, place, player="stranger", time=IN_2099))
        assert_same(spoiled.report(without=["stranger"]), clean)


@pytest.mark.parametrize("time", [IN_2099, 0.0])
def test_a_burst_of_wrong_dates_from_many_players_does_not_move_time(time):
    strangers = [f"stranger {number}" for number in range(200)]
    spoiled = Follower(inserted(LOG, 900, player=strangers, time=time))
    assert_same(spoiled.report(without=strangers), Follower(LOG).report())


def test_a_clock_that_began_in_the_wrong_era_is_outvoted():
    spoiled = Follower(inserted(LOG, 0, player=["a", "b", LOG.player[0]], time=IN_2099))
    clean = Follower(LOG)
    for player in (LOG.player[0], LOG.player[50]):
        assert recency(spoiled, player) == recency(clean, player)
    assert not spoiled.segments.obstacle


@pytest.mark.parametrize("day", [0, 60])
def test_a_wrongly_dated_event_counts_for_its_player_as_of_when_it_came(day):
    place = int(LOG.time.searchsorted(START + day * DAY))
    seen = Follower(inserted(LOG, place, player="x", time=IN_2099, amount=7)).outlook("x")
    assert (seen.transactions[0], seen.spend[0], seen.summaries.daily_spend[0]) == (1, 7, 7)
    assert seen.summaries.recency[0] == pytest.approx(70 - day, abs=0.3)


@pytest.mark.parametrize(("share", "offsets"), [(0.05, (0, 60)), (0.25, (20, 20))])
def test_many_devices_with_fast_clocks_do_not_drag_a_busy_stream_forward(share, offsets):
    rng, size = np.random.default_rng(0), 100_000
    times = START + np.linspace(0, 3 * DAY, size)
    fast = (rng.random(size) < share) * rng.uniform(*offsets, size) * DAY
    fast[:1000] = 0
    follower = Follower(make_events(player=np.arange(size) % 5000, time=times + fast))
    assert follower.outlook("0").summaries.tenure[0] == pytest.approx(3, abs=0.01)


def test_one_player_cannot_walk_the_clock_forward():
    follower = Follower(LOG)
    before = recency(follower, LOG.player[0])
    follower.feed(make_events(player="cheat", time=LOG.time[-1] + np.arange(1, 24) * 0.9 * HOUR))
    assert recency(follower, LOG.player[0]) - before < 3 / 24


@pytest.mark.parametrize("gap", [3, 60, 800])
def test_a_real_gap_moves_time_and_its_first_events_keep_their_dates(gap):
    follower = Follower(LOG)
    before = follower.outlook()
    times = LOG.time[-1] + gap * DAY + np.arange(12)
    follower.feed(make_events(player=[f"back {number}" for number in range(12)], time=times))
    after = follower.outlook(*before.ids.tolist())
    np.testing.assert_allclose(after.summaries.recency - before.summaries.recency, gap, atol=0.5)
    assert after.churn.mean() > before.churn.mean()
    assert recency(follower, "back 0") == pytest.approx(11 / DAY)


def test_an_outage_is_not_learned_as_the_usual_rate_of_return():
    log = purchases()
    later = between(log, 100, 125)
    usual = Follower(between(log, 0, 125)).outlook()
    resumed = Follower(between(log, 0, 100), replace(later, time=later.time + 40 * DAY)).outlook()
    lively = usual.summaries.recency < 5
    assert resumed.churn[lively].mean() == pytest.approx(usual.churn[lively].mean(), abs=0.08)


def test_a_lone_player_moves_time_day_by_day():
    follower = Follower(make_events(player="only", time=START + np.arange(60) * DAY))
    seen = follower.outlook()
    assert seen.summaries.tenure[0] == pytest.approx(58, abs=1)
    assert seen.churn[0] < 0.1


def test_a_partition_running_ahead_does_not_move_time_for_the_others():
    log = purchases(partitions=2)
    follower = Follower(between(log, 0, 70))
    behind = [player for player in follower.report() if int(player) % 2]
    before = follower.outlook(*behind)
    rest = between(log, 70, 150)
    after = follower.feed(rest.take(rest.partition == 0)).outlook(*behind)
    np.testing.assert_array_equal(after.summaries, before.summaries)
    assert after.churn.mean() == pytest.approx(before.churn.mean(), abs=0.07)


def test_partitions_read_one_after_another_give_the_answer_of_an_even_read():
    log = purchases(partitions=4)
    even, uneven = Follower(log), Follower(log.take(log.partition.argsort(kind="stable")))
    ours = uneven.outlook(*even.outlook().ids.tolist())
    np.testing.assert_array_equal(ours.summaries, even.outlook().summaries)
    assert np.abs(ours.churn - even.outlook().churn).mean() < 0.06


def test_many_short_partitions_do_not_add_up_to_a_horizon():
    log = between(purchases(partitions=8), 0, 26)
    assert (
        "one horizon" in Follower(log.take(log.partition.argsort(kind="stable"))).segments.obstacle
    )


@pytest.mark.parametrize("order", ["by player", "newest first"])
def test_an_unsorted_log_gives_totals_and_says_why_it_gives_no_churn(order):
    log = purchases()
    places = (
        log.player.keys.argsort(kind="stable") if order == "by player" else slice(None, None, -1)
    )
    follower = Follower(log.take(np.arange(len(log))[places]))
    assert "sort the log by time" in follower.segments.obstacle
    assert follower.outlook().transactions.sum() == len(log)
    assert all(segment.churn_rate is None for segment in follower.segments.status(DOLLAR))
