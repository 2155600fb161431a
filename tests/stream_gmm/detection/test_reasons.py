import numpy as np
import pytest

from stream_gmm.engine import Engine
from stream_gmm.settings import Settings
from support.batches import judge
from support.traffic import HOUR, Judged, events_of, judged_numbers, planted, traffic


def regular(**columns):
    """Traffic, and a player who has spent 8 once a day."""
    return planted(traffic(8000, **columns), np.arange(14), player="ann", planted=False)


def last_alert(gaps, **columns):
    judged = Judged(planted(regular(), 15, gaps, **{"player": "ann"} | columns))
    assert judged.caught[-1]
    return judged.planted_alerts[-1]


def test_a_burst_is_counted_and_set_beside_the_habit():
    alert = last_alert([0] + [46] * 13)
    assert alert.summary == (
        '14 "purchase" events within 10 minutes, where about 1.1 in a row would be expected'
    )
    reason = alert.reasons[0]
    assert (reason.feature, reason.actual, reason.typical) == ("pace", 14, 1.1)


def test_a_newcomer_is_set_beside_everyone():
    alert = last_alert([0], player="newcomer", amount=900)
    assert alert.summary.startswith('Amount of 900 in "purchase"; players usually spend about ')
    assert 5 < alert.reasons[0].typical < 11


def test_a_large_amount_is_set_beside_the_players_own():
    (reason,) = last_alert([0], amount=800).reasons
    assert (reason.feature, reason.share, reason.actual) == ("amount", 1, 800)
    assert reason.typical == pytest.approx(8, rel=0.05)
    assert reason.text == 'Amount of 800 in "purchase"; this player usually spends about 8'


def test_money_is_shown_in_the_events_own_currency():
    table = planted(
        traffic(8000, currency="USD"), np.arange(14), player="kei", amount=1200.0, currency="JPY"
    )
    table = planted(table, 15, player="kei", amount=120_000.0, currency="JPY")
    judged = Judged(table)
    assert judged.caught.tolist() == [False] * 14 + [True]
    reason = judged.planted_alerts[0].reasons[0]
    assert reason.actual == 120_000 and reason.typical == pytest.approx(1200, rel=0.05)
    assert "120,000 JPY" in reason.text


def test_a_takeover_names_both_countries_and_the_spend():
    reasons = {
        each.feature: each for each in last_alert([500] * 4, amount=60, country="br").reasons
    }
    assert (reasons["country"].actual, reasons["country"].typical) == ("br", "de")
    assert reasons["recent_spend"].actual == pytest.approx(240)
    assert reasons["recent_spend"].typical == pytest.approx(32, rel=0.05)


@pytest.mark.parametrize(
    "way_out", [{"type": ["deposit", "withdrawal"], "amount": [40, 39]}, {"amount": [40, -39]}]
)
def test_money_that_leaves_as_it_came_is_a_turnaround(way_out):
    texts = {each.feature: each.text for each in last_alert([0, 1], **way_out).reasons}
    assert (
        texts["turnaround"] == "39 left the account after at least 40 came in, all within 1 second"
    )


def test_a_type_never_seen_before_is_named():
    reason = last_alert([0], type="admin_grant").reasons[0]
    assert (reason.feature, reason.actual) == ("type", "admin_grant")


def test_numeric_fields_share_the_blame_in_their_own_units():
    numbers = np.random.default_rng(0).normal([100, 0.5, 7], [10, 0.01, 1], (5000, 3))
    numbers[-1] = 170, 0.46, 7
    first, second = judged_numbers(numbers).alerts[-1].reasons
    assert (first.feature, first.actual, second.feature) == ("f0", 170, "f1")
    assert (first.typical, second.typical) == pytest.approx((100, 0.5), rel=0.02)


def test_every_alert_has_shares_that_sum_to_one_largest_first():
    judged = Judged(traffic(8000), detection={"alert_rate": 0.1})
    assert len(judged.alerts) == judged.flagged.sum() > 400
    for alert in judged.alerts:
        shares = [reason.share for reason in alert.reasons]
        assert sum(shares) == pytest.approx(1) and shares == sorted(shares, reverse=True)
        assert (alert.score, alert.p_value) == (
            judged.score[alert.offset],
            judged.p_value[alert.offset],
        )


def test_one_players_burst_is_one_incident():
    table = regular()
    for player, day in [("ann", 15), ("bob", 15), ("ann", 16)]:
        table = planted(table, day, [60, 60, HOUR], player=player, amount=900)
    judged = Judged(table)
    assert len({alert.alert_id for alert in judged.planted_alerts}) == 9
    incidents = {(a.player_id, a.timestamp.day, a.incident_id) for a in judged.planted_alerts}
    assert len(incidents) == len({incident for *_, incident in incidents}) == 3


def test_an_alert_keeps_its_id_wherever_an_event_with_an_id_is_read_from():
    table = planted(regular(), 15, amount=900, event_id="e1")
    moved = table | {"partition": np.full(len(table["time"]), 3)}
    first, second = (Judged(each).planted_alerts[0] for each in (table, moved))
    assert (first.alert_id, first.incident_id) == (second.alert_id, second.incident_id)


def test_a_part_of_some_verdicts_keeps_its_alerts_and_incidents():
    settings = Settings(detection={"alert_rate": 0.05})
    whole = judge(Engine(settings), [events_of(traffic(3000))])[-1]
    part = whole.take(whole.events.offset % 2 == 0)
    assert list(part.alerts) == [alert for alert in whole.alerts if alert.offset % 2 == 0] != []
    assert [f"{key:016x}" for key in part.incidents] == [a.incident_id for a in part.alerts]


def test_an_ordinary_event_is_not_flagged_just_for_following_an_extreme_one():
    judged = Judged(planted(regular(), 15, [0, HOUR], player="ann", amount=[80_000, 8]))
    assert judged.caught.tolist() == [True, False]


def test_an_amount_is_never_set_beside_itself_as_the_usual_one():
    table = planted(traffic(), 15, [0, 3 * HOUR], player="ann", amount=400.0)
    [_, again] = Judged(table).planted_alerts
    assert again.reasons[0].feature == "amount" and again.reasons[0].typical < 20
    assert "players usually" in again.summary
