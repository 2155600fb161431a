import csv
import io
import random

import pytest

from stream_gmm.consumers.console.store import queue
from support.console import make_alert, make_incident

DAY = 86400


@pytest.fixture
def three(console):
    console.add(
        make_incident("sure", "ann", dollars=300, start=0, summary="Eleven refunds in an hour"),
        make_incident("doubtful", "bob", dollars=900, start=DAY, p_value=1e-3),
        make_incident("ring", kind="ring", dollars=50, start=2 * DAY, player_ids=["cy", "dee"]),
        make_alert("ring", "player/17", links={"card_id": "4111-77"}, item="sword"),
    )
    return console


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["sure", "ring", "doubtful"]),
        ({"sort": "money"}, ["doubtful", "sure", "ring"]),
        ({"sort": "latest"}, ["ring", "doubtful", "sure"]),
        ({"kind": "ring", "q": "", "since": ""}, ["ring"]),
        ({"at_least": 300}, ["sure", "doubtful"]),
        ({"since": "2026-03-02", "until": "2026-03-02"}, ["doubtful"]),
        ({"verdict": "abuse"}, []),
        ({"q": "REFUNDS hour"}, ["sure"]),
        ({"q": " bob "}, ["doubtful"]),
        ({"q": "doubtful"}, ["doubtful"]),
        *(({"q": name}, ["ring"]) for name in ("dee", "player/17", "4111", "sword", "event-0")),
        *(({"q": text}, []) for text in ('"', "a OR b*", "NEAR(", "%", "'; --", "\0", "日本")),
    ],
)
def test_filters_search_and_order(three, query, expected):
    assert three.queue(**query) == expected


def test_an_exploit_in_a_games_own_currency_is_not_ranked_last(three):
    gold = [{"currency": "GOLD", "money_in": 0, "money_out": 1.9e6, "traded": 0}]
    three.add(
        make_incident("exploit", kind="economy", dollars=0, money=gold, priority=1, major=True)
    )
    assert three.queue()[0] == "exploit"
    assert "1,900,000 GOLD" in three.client.get("/").text


def test_the_calendar_counts_each_days_incidents_whatever_a_stray_date_says(three):
    three.add(make_incident("stray", start=900 * 365 * DAY), make_incident("more", start=DAY + 9))
    days = three.get("/incidents")["calendar"]
    assert [(each["day"], *each["incidents"].values()) for each in days[-3:]] == [
        ("2026-03-01", 1, 0, 0),
        ("2026-03-02", 2, 0, 0),
        ("2026-03-03", 0, 1, 0),
    ]
    assert "kind=ring&amp;since=2026-03-03&amp;until=2026-03-03" in three.client.get("/").text


def test_days_and_times_are_those_of_the_readers_zone(three):
    three.client.set_cookie("zone", "America/New_York")
    assert three.queue(until="2026-02-28") == ["sure"]
    assert "28 Feb 2026, 19:00 EST" in three.client.get("/").text
    three.client.set_cookie("zone", "../../etc/passwd")
    assert "1 Mar 2026, 00:00 UTC" in three.client.get("/").text


@pytest.mark.parametrize("counted", [10, 1000])
def test_pages_and_neighbours_reach_every_tied_incident_once(console, monkeypatch, counted):
    monkeypatch.setattr(queue, "MOST_COUNTED", counted)
    console.add(*(make_incident(f"i{n}", dollars=n % 3) for n in range(120)))
    listed = [name for page in (1, 2, 3, 4) for name in console.queue(page=page)]
    assert sorted(listed) == sorted(f"i{n}" for n in range(120))
    for place in (0, 39, 40, 50, 119):
        view = console.get(f"/incidents/{listed[place]}")
        assert (view["previous"], view["next"]) == tuple(
            [None, *listed, None][place : place + 3 : 2]
        )


def test_totals_follow_the_filters_and_say_where_they_stop(three, monkeypatch):
    three.judge("sure", "abuse")
    assert three.get("/incidents", kind="player")["totals"] == {
        "abuse": {"incidents": 1, "at_stake": 300},
        "honest": {"incidents": 0, "at_stake": 0},
        "open": {"incidents": 1, "at_stake": 900},
    }
    monkeypatch.setattr(queue, "MOST_COUNTED", 1)
    view = three.get("/incidents", q="purchase")
    assert view["search_was_cut"]
    assert three.get("/incidents")["totals"]["open"]["at_stake"] is None
    assert three.client.get("/incidents.csv?q=purchase").text.count("Purchase") == 2


def test_the_export_holds_the_filtered_queue_and_no_formula(three):
    three.add(make_incident("evil", "=cmd|'/c calc'!A1", dollars=1, summary="@SUM(1)\n日本"))
    three.judge("evil", "abuse", note="+1", author="-x")
    text = three.client.get("/incidents.csv?verdict=abuse").data.decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(text))
    cells = [row[name] for name in ("player_ids", "summary", "verdict_note", "verdict_author")]
    assert cells == ["'=cmd|'/c calc'!A1", "'@SUM(1)\n日本", "'+1", "'-x"]
    assert (row["start"], row["at_stake"]) == ("2026-03-01T00:00:00+00:00", "1.0")


@pytest.mark.parametrize(
    "query", ["page=0", "page=1e99", "sort=x;--", "since=soon", "at_least=nan", "kind=any"]
)
def test_a_wrong_argument_is_named(console, query):
    answer = console.client.get(f"/api/incidents?{query}")
    assert (answer.status_code, answer.json["error"].split(":")[0]) == (400, query.split("=")[0])
    assert console.client.get(f"/?{query}").status_code == 400


@pytest.mark.parametrize("seed", range(5))
def test_the_order_and_repetition_of_messages_change_nothing(console, seed):
    ring = {"kind": "ring", "shared": [{"field": "card_id", "value": "card"}]}
    messages = [
        make_incident("first", "ann"),
        make_incident("first", "ann", revision=1, merged_into="small ring"),
        make_incident("small ring", "ann", **ring),
        make_incident("small ring", "ann", revision=1, merged_into="ring", **ring),
        make_incident("ring", "ann", dollars=1, **ring),
        make_incident("ring", "ann", dollars=200, revision=1, **ring),
        make_incident("ring", "bob", dollars=50, part=3, **ring),
        make_alert("first", "ann", offset=1),
        make_alert("small ring", "ann", offset=2),
        make_alert("ring", "bob", offset=3),
    ] * 2
    random.Random(seed).shuffle(messages)
    console.add(*messages)

    assert console.queue() == console.queue(q="event-1") == ["ring"]
    view = console.get("/incidents/first")
    assert (view["incident"]["incident_id"], view["incident"]["at_stake"]) == ("ring", 250)
    assert [each["offset"] for each in view["alerts"]["items"]] == [1, 2, 3]
    assert [(a["player_id"], a["alerts"]) for a in view["accounts"]["items"]] == [
        ("ann", 2),
        ("bob", 1),
    ]


def test_two_rings_that_are_merged_into_each_other_stay_one(console):
    console.add(
        make_incident("a", kind="ring"),
        make_incident("b", kind="ring"),
        make_incident("a", kind="ring", revision=1, merged_into="b"),
        make_incident("b", kind="ring", revision=1, merged_into="a"),
    )
    assert console.queue() == ["b"]


def test_a_ring_that_was_merged_and_comes_back_is_shown_again(console):
    console.add(make_incident("b", kind="ring"), make_incident("a", kind="ring", merged_into="b"))
    console.add(make_incident("a", kind="ring", part=9, dollars=7), make_alert("a"))
    assert console.queue() == ["b", "a"]
    view = console.get("/incidents/a")
    assert (view["incident"]["at_stake"], view["alert"]["alert_id"]) == (7, "alert-0")


def test_an_empty_queue_says_why(console):
    assert "No incident has arrived yet" in console.client.get("/").text
    console.add(make_incident("only"))
    assert "No incident matches" in console.client.get("/?q=nothing").text
    console.judge("only", "honest")
    assert "Nothing is waiting" in console.client.get("/").text
