from dataclasses import replace

import numpy as np
import pytest

from stream_gmm.events.durations import DAY, HOUR
from support.batches import START, make_events
from support.spenders import DOLLAR, Follower, between, inserted, purchases

IN_2099 = 4_070_908_800.0
LOG = purchases(days=70)


def assert_same(report, expected):
    """The summaries are exact. Churn is learned from everyone, so any event may move it a bit."""
    assert list(report) == list(expected)
    ours, theirs = np.array(list(report.values())), np.array(list(expected.values()))
    np.testing.assert_allclose(ours[:, 2:], theirs[:, 2:], rtol=1e-12)
    assert np.abs(ours[:, 0] - theirs[:, 0]).mean() < 0.03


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


def test_a_watermark_that_began_in_the_wrong_era_is_outvoted():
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
    fast[:1000] = fast[::5000] = 0
    follower = Follower(make_events(player=np.arange(size) % 5000, time=times + fast))
    assert follower.outlook("0").summaries.tenure[0] == pytest.approx(3, abs=0.01)


def test_one_player_cannot_walk_time_forward():
    follower = Follower(LOG)
    before = recency(follower, LOG.player[0])
    for hours in range(1, 1000, 4):
        follower.feed(make_events(1, player="cheat", time=LOG.time[-1] + hours * HOUR))
        assert recency(follower, LOG.player[0]) - before < 1.5  # One quiet spell of this log.
    assert recency(follower, LOG.player[0]) == before


def test_old_events_that_come_again_teach_nothing():
    log = purchases(players=3000)
    follower = Follower(between(log, 0, 140))
    before = follower.segments.model()["hazard"]["mean"]
    follower.feed(between(log, 0, 60))
    np.testing.assert_allclose(follower.segments.model()["hazard"]["mean"], before, atol=0.1)


@pytest.mark.parametrize(("players", "events"), [(1, 12), (1, 6000), (5, 12)])
def test_a_few_players_a_year_ahead_move_time_for_nobody(players, events):
    cheats = [f"cheat {number}" for number in range(players)]
    log = purchases()
    times = np.repeat(START + (435 + np.arange(events) * 12 / events) * DAY, players)
    follower = Follower(between(log, 0, 70), make_events(player=cheats * events, time=times))
    assert_same(follower.report(without=cheats), Follower(between(log, 0, 70)).report())
    follower.feed(between(log, 70, 100))
    assert_same(follower.report(without=cheats), Follower(between(log, 0, 100)).report())


def test_wrong_dates_that_sorting_has_gathered_at_the_end_move_time_for_nobody():
    log, strangers = purchases(players=3000, days=70), [f"x{number}" for number in range(100)]
    times = START + np.sort(np.random.default_rng(0).uniform(100, 900, 100)) * DAY
    spoiled = Follower(log, make_events(player=strangers, time=times))
    assert_same(spoiled.report(without=strangers), Follower(log).report())


def test_no_crowd_can_move_time_past_the_records_own_timestamps():
    crowd = [f"x{number}" for number in range(3000)]
    events = make_events(player=crowd, time=START + 435 * DAY, record_time=LOG.time[-1])
    follower = Follower(LOG, events)
    assert recency(follower, LOG.player[0]) == recency(Follower(LOG), LOG.player[0])
    assert follower.outlook("x0").summaries.tenure[0] == 0


def test_time_recovers_from_a_crowd_with_no_timestamps_to_check():
    log, crowd = purchases(players=3000), [f"x{number}" for number in range(3000)]
    events = make_events(player=crowd, time=START + 435 * DAY)
    follower = Follower(between(log, 0, 70), events, between(log, 70, 130))
    assert_same(follower.report(without=crowd), Follower(between(log, 0, 130)).report())


def test_a_player_whose_date_was_wrong_once_is_back_in_the_present_with_the_next():
    follower = Follower(inserted(LOG, 700, player="x", time=START + 435 * DAY))
    follower.feed(make_events(1, player="x", time=LOG.time[-1] - DAY))
    assert recency(follower, "x") == 1


@pytest.mark.parametrize(("gap", "returning"), [(2, 12), (60, 100), (800, 100)])
def test_a_real_gap_moves_time_and_its_first_events_keep_their_dates(gap, returning):
    follower = Follower(LOG)
    before = follower.outlook()
    players = [f"back {number % returning}" for number in range(50 * returning)]
    follower.feed(
        make_events(player=players, time=LOG.time[-1] + gap * DAY + np.arange(len(players)))
    )
    after = follower.outlook(*before.ids.tolist())
    np.testing.assert_allclose(after.summaries.recency - before.summaries.recency, gap, atol=0.5)
    assert after.churn.mean() > before.churn.mean()
    assert follower.outlook("back 0").summaries.tenure[0] == pytest.approx((len(players) - 1) / DAY)


@pytest.mark.parametrize("players", [1, 2, 3, 5, 10, 30, 100, 1000])
@pytest.mark.parametrize("dates_only", [False, True])
def test_tenure_and_recency_are_exact_however_sparse_the_log(players, dates_only):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        player, day = rng.integers(players, size=3 * players), rng.uniform(0, 400, 3 * players)
        day = np.sort(day.round() if dates_only else day)
        seen = Follower(make_events(player=player, time=START + day * DAY)).outlook()
        own = [day[player == int(each)] for each in seen.ids.tolist()]
        np.testing.assert_allclose(seen.summaries.tenure, [day[-1] - d[0] for d in own], atol=1e-6)
        np.testing.assert_allclose(
            seen.summaries.recency, [day[-1] - d[-1] for d in own], atol=1e-6
        )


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
