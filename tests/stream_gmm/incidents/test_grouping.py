import numpy as np
import pytest

from stream_gmm.columns.texts import Texts
from stream_gmm.events.durations import DAY, HOUR
from stream_gmm.events.roles import Role
from stream_gmm.snapshots import dumps
from support.batches import cut
from support.incidents import Run, finders, flagged, gold, merged, play

WEEK = play(7)
SPEND = {"type": "spend", "role": Role.SINK}


def on_card(card, players, start=0, device=""):
    events = gold(start + 600 * np.arange(len(players)), players, links=[device, card])
    return flagged(events, shared=card, feature="card_id")


def test_a_players_alerts_share_an_incident_until_three_hours_pass_without_one():
    run = Run(merged(flagged(gold(np.array([0, 2.9, 5.8, 8.9]) * HOUR, "ann")), WEEK))
    first, second = run.incidents()
    ids = [first.incident_id] * 3 + [second.incident_id]
    assert [alert.incident_id for alert in run.alerts] == ids
    assert (first.alerts, first.player_ids, first.open) == (3, ["ann"], False)
    assert first.money[0].money_out == 360


def test_a_bot_in_shifts_is_one_incident_and_few_messages():
    time = np.add.outer(np.arange(5) * DAY, np.arange(360) * 60).ravel()
    run = Run(merged(flagged(gold(time, "bot"), feature="regularity"), WEEK))
    [incident] = run.incidents()
    assert (incident.alerts, len(incident.alert_ids), incident.major) == (1800, 100, True)


def test_a_bot_with_few_alerts_a_shift_is_one_incident():
    shifts = flagged(gold(np.arange(5) * 20 * HOUR, "bot"), feature="regularity")
    assert [each.alerts for each in Run(merged(shifts, WEEK)).incidents()] == [5]


@pytest.mark.parametrize("cuts", [[], range(65)])
@pytest.mark.parametrize(("item", "players"), [("", [6]), ("sword", [1] * 6)])
def test_bots_are_one_ring_if_they_give_to_one_account_but_not_if_they_buy(item, players, cuts):
    farming = flagged(gold(np.arange(60), np.arange(60) % 6), feature="regularity")
    payments = gold(HOUR + np.arange(6), np.arange(6), item, counterparty="mule", role=Role.SENT)
    incidents = Run(*cut(merged(farming, payments), cuts)).incidents()
    assert [each.players for each in incidents] == players
    assert ('"mule"' in incidents[0].summary) == incidents[0].major == (not item)


def test_a_burst_is_published_as_it_opens_and_then_ever_less_often():
    burst = flagged(merged(gold(np.arange(500) / 100, "tester")))
    run = Run(*(burst.take(slice(i, i + 1)) for i in range(500)))
    assert run.messages[0].alerts == 1
    assert 10 < len(run.messages) < 40
    assert sorted({each.revision for each in run.messages}) == [it.revision for it in run.messages]


def test_an_exploits_alerts_are_its_own_even_those_from_before_it_was_certain():
    run = Run(merged(WEEK, flagged(finders(5, players=236, amount=9000))))
    [incident] = run.incidents()
    assert (incident.kind, incident.alerts) == ("economy", 236)
    assert {alert.incident_id for alert in run.alerts} == {incident.incident_id, *incident.merged}
    assert incident.movement.total == 236 * 9000


def test_a_bot_and_a_ring_stay_apart_from_an_exploit_of_their_item():
    bot = flagged(gold(5 * DAY + np.arange(0, 3000, 200), "bot"), feature="hours_active")
    events = merged(
        WEEK, flagged(finders(5, amount=9000)), bot, on_card("c1", list("abc"), 5 * DAY + 700)
    )
    counts = {each.kind: each.alerts for each in Run(events).incidents()}
    assert counts == {"economy": 40, "player": 15, "ring": 3}


def test_accounts_on_one_card_are_a_ring_that_takes_in_their_earlier_alerts():
    run = Run(merged(flagged(gold([0], "a")), on_card("c1", list("abcde"), 60)))
    [ring] = run.incidents()
    assert (ring.kind, ring.players, ring.alerts, ring.major) == ("ring", 5, 6, True)
    assert ring.summary == '5 accounts linked through card_id "c1", with 6 alerts within 41 minutes'
    assert ring.money[0].money_out == 6 * 120


def test_rings_that_touch_merge_under_one_id_in_either_order():
    def ring(first, second):
        events = merged(on_card(first, list("abx")), on_card(second, list("cdx"), 2 * HOUR))
        [incident] = Run(events).incidents()
        assert (incident.players, incident.alerts, len(incident.shared)) == (5, 6, 2)
        return incident.incident_id

    assert ring("c1", "c2") == ring("c2", "c1")


def test_any_alert_on_a_rings_card_joins_it_but_a_cafes_device_ties_nobody():
    stray = flagged(gold([4000], "z", links=["", "c1"]))
    cafe = flagged(gold([5000, 5001], ["m", "n"], links=["cafe", ""]))
    incidents = Run(merged(on_card("c1", list("abc"), device="cafe"), stray, cafe)).incidents()
    assert [(each.kind, each.players) for each in incidents] == [("ring", 4), *[("player", 1)] * 2]


def test_both_sides_of_a_flagged_transfer_are_one_incident_and_its_money_counts_once():
    sides = gold(
        [0, 0], ["mule", "buyer"], counterparty=["buyer", "mule"], role=[Role.SENT, Role.RECEIVED]
    )
    [ring] = Run(flagged(merged(sides))).incidents()
    assert (ring.players, ring.money[0].traded, ring.major) == (2, 120, False)


def test_flagged_trades_with_one_merchant_are_no_major_ring():
    stall = flagged(gold([0], "merchant"))
    trades = flagged(gold(600 * np.arange(1, 9), np.arange(8), counterparty="merchant"))
    [ring] = Run(merged(stall, trades)).incidents()
    assert (ring.players, ring.major) == (9, False)


@pytest.mark.parametrize(
    ("day", "p_value", "major"), [(5, 3e-3, False), (1, 2e-4, False), (5, 2e-4, True)]
)
def test_doubtful_alerts_on_a_cafes_device_are_no_major_ring(day, p_value, major):
    cafe = gold(day * DAY + 600 * np.arange(15), np.arange(15), links=["cafe", ""])
    [ring] = Run(merged(WEEK, flagged(cafe, "cafe")), p_value=p_value).incidents()
    assert (ring.players, ring.major) == (15, major)


@pytest.mark.parametrize(("item", "major"), [("sword", False), ("", True)])
def test_many_who_pay_one_account_are_a_major_ring_only_if_they_get_nothing_for_it(item, major):
    payments = gold(600 * np.arange(30), np.arange(30), item, counterparty="hub")
    [ring] = Run(merged(flagged(payments, "hub", "accounts_per_counterparty_id"))).incidents()
    assert (ring.players, ring.major) == (30, major)


@pytest.mark.parametrize(("bots", "major"), [(1, False), (3, True)])
def test_a_suspects_partners_are_a_major_ring_only_if_several_are_suspects_too(bots, major):
    farming = flagged(gold(np.arange(30), np.arange(30) % bots), feature="regularity")
    gifts = gold(60 + np.arange(1, 9), np.arange(1, 9), "", counterparty="0")
    [ring] = Run(merged(farming, flagged(gifts, "0", "partner"))).incidents()
    assert (ring.players, ring.major) == (9, major)


def test_a_ring_names_the_account_that_its_members_pay():
    members = list("abcde")
    receipts = gold(HOUR + np.arange(5), "mule", "", counterparty=members, role=Role.RECEIVED)
    alerts = [flagged(receipts.take(slice(i, i + 1)), members[i], "partner") for i in range(5)]
    [ring] = Run(merged(on_card("c1", members), *alerts)).incidents()
    assert [each.value for each in ring.shared] == ["c1", "mule"]


def test_alerts_on_the_price_of_an_item_that_is_too_rare_to_watch_are_one_incident():
    rare = gold(np.arange(0, 5 * DAY, DAY / 2), np.arange(10), "relic", **SPEND)
    others = gold(
        np.arange(0, 6 * DAY, 600), np.arange(864), "", 2 ** (np.arange(864) % 9), **SPEND
    )
    bargains = flagged(finders(5, 15, 200, item="relic", amount=1, **SPEND), feature="price")
    [incident] = Run(merged(rare, others, bargains)).incidents()
    assert (incident.kind, incident.alerts, incident.major) == ("economy", 15, True)
    assert incident.summary.startswith('"relic" cost 1 GOLD on average, usually about 120 GOLD')
    assert incident.money[0].shortfall == 15 * 119


def test_alerts_on_repeats_of_an_item_that_is_too_rare_to_watch_are_one_incident():
    claims = flagged(finders(5, players=15, minutes=30, each=8, item="relic"), feature="repeats")
    [incident] = Run(merged(WEEK, claims)).incidents()
    assert (incident.movement.measure, incident.alerts, incident.major) == ("repeats", 120, True)


def test_chance_alerts_on_the_price_of_a_popular_item_are_no_movement():
    strays = gold(np.arange(DAY, 7 * DAY, 4 * HOUR), np.arange(36), amount=190)
    assert not Run(merged(WEEK, flagged(strays, feature="price"))).incidents("economy")


def test_two_exploits_that_begin_together_are_two_incidents_with_all_of_their_alerts():
    quests = [gold(np.arange(0, 7 * DAY, 900), np.arange(672), f"quest_{n}") for n in range(3)]
    claims = [finders(5.01 + n / 1000, each=12, item=f"quest_{n}") for n in range(3)]
    overpaid = flagged(finders(5, amount=9000))
    events = merged(WEEK, *quests, overpaid, *(flagged(it, feature="repeats") for it in claims))
    found = [(it.kind, it.alerts, it.major) for it in Run(events).incidents()]
    assert found == [("economy", 40, True), ("economy", 3 * 480, True)]


def test_alerts_on_an_amount_join_the_crowd_that_shows_later():
    rare = gold(np.arange(0, 5 * DAY, DAY / 2), np.arange(10), "relic")
    events = merged(WEEK, rare, flagged(finders(5, players=60, item="relic"), feature="amount"))
    [incident] = Run(events).incidents()
    assert (incident.movement.measure, incident.alerts) == ("crowd", 60)


def test_a_ring_that_comes_back_keeps_its_id_and_is_written_once():
    run = Run(merged(play(12), on_card("c1", list("ab")), on_card("c1", list("cd"), 9 * DAY)))
    [ring] = run.incidents()
    assert (ring.players, ring.alerts) == (4, 4)


def test_money_with_no_rate_ranks_by_how_many_ordinary_events_it_is_worth():
    events = merged(WEEK, flagged(gold([DAY, 2 * DAY], ["a", "b"], amount=[1200, 120_000])))
    small, large = Run(events).incidents()
    assert small.at_stake == large.at_stake == 0
    assert large.priority > 50 * small.priority > 0


def test_a_forgotten_player_is_in_no_incident_and_no_state():
    name, late = "finder-6.9-33", 6.9 * DAY
    mule = flagged(gold([late, late + 1], ["x", "y"], counterparty="mule"), shared="mule")
    events = merged(
        WEEK, flagged(finders(6.9, amount=9000)), flagged(gold([late], "loner", "bow")), mule
    )
    run, names = Run(events), [name, "loner", "mule"]
    assert all(each.encode() in dumps(run.tracker.state()) for each in names)
    run.tracker.forget(Texts.of(names).keys)
    assert not any(each.encode() in dumps(run.tracker.state()) for each in names)
    assert sorted(each.kind for each in run.tracker.open()) == ["economy", "ring"]
