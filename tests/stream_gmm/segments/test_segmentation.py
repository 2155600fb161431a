from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict

from stream_gmm.events.currencies import Unit
from stream_gmm.events.durations import DAY
from stream_gmm.segments.sampling import thin
from support.batches import START, cut, make_events
from support.spenders import DOLLAR, Follower, between, purchases

LOG = purchases()


def churned(outlook, log, day):
    return ~np.isin(outlook.ids.tolist(), list(between(log, day, day + 30).player))


@pytest.mark.parametrize("day", [45, 120])
def test_churn_is_foreseen_as_well_as_by_a_regression_that_saw_the_outcome(day):
    log = purchases(players=3000)
    seen = Follower(between(log, 0, day)).outlook()
    gone, summaries = churned(seen, log, day), np.log1p(seen.summaries).T
    regression = LogisticRegression(max_iter=500)
    oracle = cross_val_predict(regression, summaries, gone, method="predict_proba")[:, 1]
    assert roc_auc_score(gone, seen.churn) > roc_auc_score(gone, oracle) - 0.01
    assert brier_score_loss(gone, seen.churn) < 1.03 * brier_score_loss(gone, oracle)
    assert seen.churn.mean() == pytest.approx(gone.mean(), abs=0.04)


def test_monthly_subscribers_are_not_taken_for_lapsing_just_before_they_renew():
    day = np.sort((np.linspace(0, 30, 300, endpoint=False) + 30 * np.arange(5)[:, None]).ravel())
    events = make_events(player=np.tile(np.arange(300), 5), time=START + day * DAY)
    seen = Follower(events, churn={"horizon_days": 7}).outlook()
    assert seen.churn[seen.summaries.recency > 26].mean() < 0.3
    assert seen.churn[seen.summaries.recency < 20].mean() > 0.9


def test_churn_is_unknown_until_one_horizon_has_passed():
    follower = Follower(between(LOG, 0, 29.5))
    assert "30 days" in follower.segments.obstacle
    assert np.isnan(follower.outlook().churn).all()
    assert {segment.churn_rate for segment in follower.segments.status(DOLLAR)} == {None}
    follower.feed(between(LOG, 29.5, 31))
    assert not follower.segments.obstacle
    assert np.isfinite(follower.outlook().churn).all()


def test_events_after_a_cut_change_nothing_reported_at_the_cut():
    """Even when the table has already admitted them, as it has in the middle of a batch."""
    past = between(LOG, 0, 90)
    expected = Follower(past).report()
    for future in (between(LOG, 90, 150), between(purchases(seed=1), 90, 150)):
        follower = Follower()
        [(events, rows)] = follower.table.admit(type(past).join([past, future]))
        follower.segments.observe(events.take(slice(len(past))), rows[: len(past)])
        seen = follower.outlook(*expected)
        np.testing.assert_allclose(seen.churn, [row[0] for row in expected.values()], rtol=1e-12)
        np.testing.assert_array_equal(
            np.transpose(seen.summaries), [r[2:] for r in expected.values()]
        )


@pytest.mark.parametrize(
    ("players", "partitions", "capacity"), [(600, 1, 1000), (600, 3, 200), (30_000, 2, 50_000)]
)
def test_state_does_not_depend_on_batches_restarts_or_being_looked_at(
    players, partitions, capacity
):
    log = purchases(players, days=45, partitions=partitions)
    edges = [1, 2, 31, 32, 33, *np.random.default_rng(0).integers(len(log), size=12)]
    follower = Follower(capacity=capacity)
    for batch in cut(log, edges):
        follower.feed(batch).segments.status(DOLLAR)
        follower = Follower(capacity=capacity).load(follower.saved())
    np.testing.assert_equal(
        as_bytes(follower.saved()), as_bytes(Follower(log, capacity=capacity).saved())
    )


def as_bytes(saved):
    model, state, players = saved
    arrays = [state["watermarks"], *state["cohort"].values(), players["columns"]["rfm"]]
    return model, state["period"], [np.asarray(array).tobytes() for array in arrays]


def test_whales_minnows_and_the_dormant_get_segments_of_their_own():
    follower = Follower(LOG)
    segments, seen = follower.segments.status(DOLLAR), follower.outlook()
    np.testing.assert_allclose(seen.memberships.sum(axis=1), 1)
    assert (seen.memberships.max(axis=1) < 0.9).any()
    assert sum(segment.players for segment in segments) == pytest.approx(len(set(LOG.player)))
    whales = max(segments, key=lambda segment: segment.spend)
    assert whales.description.startswith("Active regular big spenders")
    assert whales.description.endswith("a day on 30 of their 102 days, last seen 2 days ago")
    assert whales.typical["spend_per_active_day"] == pytest.approx(90, rel=0.2)
    assert whales.churn_rate < 0.15
    idlest = max(segments, key=lambda segment: segment.typical["recency_days"])
    assert idlest.description.startswith(("Lapsed", "Dormant"))
    assert idlest.churn_rate > 0.7


def test_money_is_shown_in_the_streams_own_currency():
    segments = Follower(LOG).segments
    dollars, yen = segments.status(DOLLAR)[0], segments.status(Unit("JPY", 0.01))[0]
    assert yen.spend == pytest.approx(100 * dollars.spend)
    assert yen.typical["recent_spend"] == pytest.approx(100 * dollars.typical["recent_spend"])
    assert " JPY a day" in yen.description


def test_a_segment_keeps_its_id_from_month_to_month():
    log = purchases(players=1500, days=240)
    follower, ids = Follower(between(log, 0, 90)), set()
    for day in range(90, 240, 30):
        segments = follower.feed(between(log, day, day + 30)).segments.status(DOLLAR)
        ids.add(max(segments, key=lambda segment: segment.spend).id)
    assert len(ids) == 1


def test_the_status_of_many_players_is_close_to_the_sum_over_all():
    follower = Follower(purchases(30_000, days=45, partitions=2))
    seen = follower.outlook()
    for segment in follower.segments.status(DOLLAR):
        members = seen.memberships.argmax(axis=1) == segment.id
        assert segment.estimated
        assert segment.players == pytest.approx(members.sum(), abs=0.02 * len(members))
        spend = seen.summaries.recent_spend
        assert segment.spend == pytest.approx(members @ spend, abs=0.02 * spend.sum())


def test_a_thorough_status_agrees_with_the_export_and_names_each_segment_once():
    follower = Follower(purchases(30_000, days=45, partitions=2))
    seen, segments = follower.outlook(), follower.segments.status(DOLLAR, thorough=True)
    assert len({segment.name for segment in segments}) == len(segments)
    for segment in segments:
        members = seen.memberships.argmax(axis=1) == segment.id
        active = members & (seen.summaries.recency <= 30)
        assert (segment.players, segment.active_players) == (members.sum(), active.sum())
        assert segment.revenue_at_risk == pytest.approx(members @ seen.revenue_at_risk)
        assert segment.leaving_players == pytest.approx(active @ seen.churn)
        assert not segment.estimated


def test_a_thinned_sample_keeps_the_important_and_estimates_totals():
    values = np.random.default_rng(0).lognormal(0, 2.5, 50_000)
    places, weights = thin(2000, values)
    assert len(places) <= 2000
    assert values.argmax() in places
    assert weights @ values[places] == pytest.approx(values.sum(), rel=0.02)


@pytest.mark.parametrize("size", [2, 3, 40])
def test_a_few_events_already_have_a_segment(size):
    follower = Follower(make_events(size))
    assert sum(each.players for each in follower.segments.status(DOLLAR)) == pytest.approx(size)


def test_a_stream_without_amounts_still_has_segments_and_churn():
    follower = Follower(replace(LOG, dollars=np.full(len(LOG), np.nan)))
    assert np.isfinite(follower.outlook().churn).all()
    assert not any("spenders" in each.description for each in follower.segments.status(DOLLAR))


@pytest.mark.parametrize("absent", ["player", "time"])
def test_a_stream_without_players_or_times_says_so(absent):
    follower = Follower(make_events(5, time=np.nan), events={absent: False})
    assert follower.segments.status(DOLLAR) == ()
    assert "events.player and events.time" in follower.segments.obstacle


def test_workers_that_share_a_model_agree_with_one_that_sees_everything():
    log = purchases(players=3000, partitions=2)
    leader, other = Follower(), Follower()
    for day in range(0, 150, 2):
        events = between(log, day, day + 2)
        leader.feed(events.take(events.partition == 0))
        other.feed(events.take(events.partition == 1))
        leader.segments.merge(other.segments.model(), 0.5)
        other.segments.adopt(leader.segments.model())
    theirs = other.outlook()
    ids = theirs.ids.tolist()
    assert np.abs(theirs.churn - Follower(log).outlook(*ids).churn).mean() < 0.03
    _, state, players = other.saved()
    leader.table.absorb(players, [1])
    leader.segments.absorb(state, [1])
    np.testing.assert_allclose(leader.outlook(*ids).memberships, theirs.memberships)
    np.testing.assert_allclose(leader.outlook(*ids).churn, theirs.churn)


def test_a_newcomer_knows_churn_at_once_from_a_shared_model():
    newcomer = Follower()
    newcomer.segments.merge(Follower().segments.model(), 0.5)
    newcomer.segments.merge(Follower(between(LOG, 0, 100)).segments.model(), 0.5)
    assert np.isfinite(newcomer.feed(between(LOG, 100, 101)).outlook().churn).all()


def test_adopting_an_older_model_does_not_turn_back_time():
    follower = Follower(between(LOG, 0, 60))
    old = follower.segments.model()
    before = follower.feed(between(LOG, 60, 150)).outlook().summaries
    follower.segments.adopt(old)
    np.testing.assert_array_equal(follower.outlook().summaries, before)
