"""What the pages of an incident, a player and a card show."""

import re

import numpy as np
import pytest

from support.batches import START
from support.console import at, make_alert, make_incident, make_movement

HOUR = 3600


@pytest.fixture
def takeover(console):
    """Twenty purchases from home, three from abroad of which two are flagged, and one more."""
    abroad = np.isin(np.arange(24), [20, 21, 22])
    console.add_events(
        player="ann",
        time=START + HOUR * np.arange(24),
        type="purchase",
        currency="USD",
        amount=np.where(abroad, 100, 5),
        categorical=[np.where(abroad, "BR", "DE"), "ios"],
        links=[np.where(abroad, "thief's phone", "own phone"), ""],
    )
    console.add_events(
        1, player="bob", first_row=30, links=["thief's phone", ""], counterparty="ann"
    )
    console.add(
        make_incident("i", start=20 * HOUR, end=22 * HOUR, alerts=2),
        make_alert("i", offset=20, time=20 * HOUR),
        make_alert("i", offset=22, time=22 * HOUR, score=99, text="The strongest"),
    )
    return console


def test_an_incident_shows_the_players_events_before_during_and_after_it(takeover):
    player = takeover.get("/incidents/i")["player"]
    assert [each["amount"] for each in player["before"] + player["after"]] == [5] * 11
    assert [each["alert_id"] for each in player["during"]] == ["alert-20", None, "alert-22"]
    assert player["before"][-1]["time"] == "2026-03-01T19:00:00Z"
    assert player["new_values"] == {"country": ["BR"], "device_id": ["thief's phone"]}
    [flow] = player["habits"]["flows"]
    assert (flow["events"], flow["median"], flow["largest"], flow["total"]) == (20, 5, 5, 100)
    assert [each["accounts"][0]["player_id"] for each in player["links"]] == ["bob"]


def test_the_lines_of_one_order_are_all_kept_and_only_the_flagged_ones_are_marked(console):
    order = {"player": "ann", "event_id": "order-1", "type": "purchase", "time": START, "offset": 0}
    for _ in ("sent", "sent again"):
        console.add_events(item=["axe", "bow", "cap"], amount=[100, 5, 100], **order)
    console.add(
        make_incident("i", alerts=2),
        *(make_alert("i", alert_id=item, item=item) for item in ("axe", "cap")),
    )
    shown = [
        (e["item"], e["alert_id"]) for e in console.get("/player", id="ann")["events"]["items"]
    ]
    assert sorted(shown) == [("axe", "axe"), ("bow", None), ("cap", "cap")]


def test_money_at_stake_is_in_the_incidents_own_currency_with_dollars_beside_it(console):
    euros = {"currency": "EUR", "money_in": 19.99, "money_out": 0, "traded": 0}
    console.add(make_incident("i", dollars=22.21, money=[euros], summary="A purchase"))
    for path in ("/incidents", "/incidents/i"):
        assert re.search(r"<b>19.99 EUR</b>\s*<div[^>]*>22.21 USD", console.client.get(path).text)


def test_an_incident_leads_with_its_strongest_alert_or_the_one_asked_for(takeover):
    assert takeover.get("/incidents/i")["alert"]["summary"] == "The strongest"
    assert takeover.get("/incidents/i", alert="alert-20")["alert"]["offset"] == 20
    page = takeover.client.get("/incidents/i").text
    assert page.count("Far from home") == 3, "even a reason of 2% is given in full"


def test_the_amount_is_marked_where_it_lies_on_the_expected_mixture(takeover):
    chart = re.search('id="expected".*?</svg>', takeover.client.get("/incidents/i").text, re.S)[0]
    ticks = {label: float(x) for x, label in re.findall(r'<text x="([\d.]+)".*?>(\d+)<', chart)}
    marker = float(re.search(r'class="marker"> <path d="M ([\d.]+)', chart)[1])
    curve = np.array(re.findall(r"[\d.]+", re.search('"model"> <path d="(.*?)"', chart)[1]), float)
    assert marker == pytest.approx(ticks["100"], abs=0.1)
    assert ticks["3"] < curve[::2][curve[1::2].argmin()] < ticks["10"]


def test_a_player_has_habits_incidents_and_linked_accounts(takeover):
    takeover.judge("i", "abuse")
    ann, bob = (takeover.get("/player", id=name) for name in ("ann", "bob"))
    assert (ann["habits"]["hours"], ann["habits"]["fields"]["country"]) == (
        [1] * 24,
        {"DE": 21, "BR": 3},
    )
    assert [each["incident_id"] for each in ann["incidents"]] == ["i"]
    assert [each["player_id"] for each in ann["partners"]] == ["bob"]
    assert (
        bob["partners"] == bob["links"][0]["accounts"] == [{"player_id": "ann", "verdict": "abuse"}]
    )
    users = takeover.get("/link", value="thief's phone")["accounts"]["items"]
    assert [each["player_id"] for each in users] == ["ann", "bob"]


def test_a_players_events_run_backwards_or_forwards_from_a_time(takeover):
    latest = takeover.get("/player", id="ann")["events"]["items"]
    onward = takeover.get("/player", id="ann", events_since=at(20 * HOUR).isoformat())
    assert onward["events"]["items"] == latest[3::-1]


def test_without_stored_events_the_flagged_ones_are_shown(console):
    console.add(make_incident("i"), make_alert("i", links={"card_id": "c"}))
    [event] = console.get("/incidents/i")["player"]["during"]
    assert (event["amount"], event["fields"]) == (100, {"card_id": "c"})


def test_a_retried_event_is_stored_once_and_events_without_ids_are_all_kept(console):
    console.add_events(player="ann", time=START, event_id=["a", "a", "", ""])
    assert len(console.get("/player", id="ann")["events"]["items"]) == 3


def test_a_ring_shows_which_account_used_what(console):
    console.add_events(player=["ann", "bob", "bob"], links=["", ["c1", "c1", "c2"]])
    shared = [{"field": "card_id", "value": each} for each in ("c1", "c2")]
    console.add(make_incident("r", kind="ring", player_ids=["ann", "bob"], shared=shared))
    console.add(make_alert("r", "bob", offset=2))
    accounts = console.get("/incidents/r")["accounts"]["items"]
    assert [(each["shares"], each["alerts"]) for each in accounts] == [
        (["c1", "c2"], 1),
        (["c1"], 0),
    ]


def test_an_economy_incident_with_no_alerts_shows_its_flow_over_time(console):
    flow = {"type": "reward", "currency": "GOLD", "event_id": ["1", "2", "3", "4", "4", "5"]}
    console.add_events(
        player=["ann", "ann", "bob", "bob", "bob", "bob"],
        time=START + np.array([-2 * HOUR, 1200, 1300, 1400, 1400, 1500]),
        item=["chest"] * 5 + ["quest"],
        amount=[120, 9000, 9000, 9000, 9000, 5],
        **flow,
    )
    movement, players = make_movement(110, 130, 9000), ["ann", "bob"]
    console.add(
        make_incident(
            "e",
            kind="economy",
            alerts=0,
            start=1200,
            end=1800,
            movement=movement,
            player_ids=players,
        )
    )

    view = console.get("/incidents/e")
    assert [(each["events"], each["total"]) for each in view["flow"]] == [(1, 120), (3, 27_000)]
    accounts = [(a["player_id"], a["events"], a["total"]) for a in view["accounts"]["items"]]
    assert accounts == [("bob", 2, 18_000), ("ann", 1, 9000)]
    page = console.client.get("/incidents/e").text
    assert re.search(
        'id="flow".*GOLD per hour.*30k.*id="movement".*00:15.*10k.*"expected"', page, re.S
    )


@pytest.mark.parametrize("amount", [None, 0, -5, 1e-300, 1e300])
@pytest.mark.parametrize("time", [None, -6e10, 0, 2.5e11])
def test_odd_amounts_and_times_still_have_pages(console, amount, time):
    if time is None:  # A table of numbers, with neither times nor players.
        incident = make_incident("i", player_ids=[]).model_copy(update={"start": None, "end": None})
        console.add(incident, make_alert("i", None, amount=amount, timestamp=None))
    else:
        console.add_events(
            player="ann", time=[START, START + time], amount=[5, amount], currency="USD"
        )
        console.add(
            make_incident("i", start=time), make_alert("i", offset=1, time=time, amount=amount)
        )
        console.get("/player", id="ann")
    assert console.queue() == ["i"]
    assert not re.search(r"\b(nan|inf|None)\b", console.client.get("/incidents/i").text)
    console.get("/incidents/i")


@pytest.mark.parametrize("path", ["/incidents/none", "/player?id=nobody", "/player", "/elsewhere"])
def test_what_is_not_there_is_not_found(console, path):
    assert console.client.get(path).status_code == 404
    assert "error" in console.client.get(f"/api{path}").json
