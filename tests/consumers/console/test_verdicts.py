from datetime import UTC, datetime

import pytest

from stream_gmm import Engine, Settings
from stream_gmm.consumers.console.recorder import LiveRecorder, replay_store
from stream_gmm.consumers.console.store import database
from stream_gmm.consumers.console.store.database import connect, transaction
from stream_gmm.consumers.console.store.verdicts import deliver, undelivered
from stream_gmm.consumers.loop import pump
from stream_gmm.detection.feedback import Feedback
from stream_gmm.simulation import Economy
from support.console import Console, at, make_alert, make_incident

MESSAGES = [
    make_incident("i", end=2),
    make_alert("i", offset=1, links={"card_id": "c"}),
    make_alert("i", offset=2),
    make_incident("sale", kind="economy", alerts=0, player_ids=[], dollars=0),
]


@pytest.fixture
def console(console):
    console.add(*MESSAGES)
    return console


def exported(console):
    lines = console.client.get("/api/feedback.jsonl").text.splitlines()
    return list(map(Feedback.model_validate_json, lines))


def test_a_verdict_can_be_changed_and_each_is_kept_with_its_time_and_author(console):
    before = datetime.now(UTC)
    console.judge("i", "abuse", note="stolen card", author="kim")
    assert (console.queue(verdict="abuse"), console.queue()) == (["i"], ["sale"])
    latest, first = console.judge("i", "honest", author="lee")["verdicts"]
    assert (first["verdict"], first["author"], first["note"]) == ("abuse", "kim", "stolen card")
    assert before <= datetime.fromisoformat(first["time"]) < datetime.fromisoformat(latest["time"])
    assert console.queue(verdict="honest") == ["i"]
    console.judge("i", "open")
    assert console.queue() == ["i", "sale"]


def test_a_verdict_becomes_a_record_for_each_alert_or_one_if_there_are_none(console):
    console.judge("i", "abuse", note="why")
    console.judge("sale", "honest")
    assert [
        (r.feedback_id, r.player_id, r.verdict, r.links, r.note) for r in exported(console)
    ] == [
        ("alert-1", "ann", "abuse", {"card_id": "c"}, "why"),
        ("alert-2", "ann", "abuse", {}, "why"),
        ("sale", None, "honest", {}, ""),
    ]


def test_a_verdict_that_could_not_be_sent_is_sent_later_and_in_order(console):
    console.judge("i", "abuse")
    console.judge("i", "honest")
    sent = []
    with connect(console.path) as db:
        with pytest.raises(ZeroDivisionError):
            deliver(db, lambda records: 1 / 0)
        assert undelivered(db) == 2
        deliver(db, sent.extend)
        deliver(db, sent.extend)
        assert undelivered(db) == 0
    assert [each.verdict for each in sent] == ["abuse", "abuse", "honest", "honest"]


@pytest.mark.parametrize("feedback_first", [False, True])
def test_a_new_store_gets_the_verdicts_back_from_their_records(console, tmp_path, feedback_first):
    console.judge("i", "abuse", author="kim")
    console.judge("i", "honest", note="my mistake")
    console.judge("sale", "honest")
    records, rebuilt = exported(console), Console(tmp_path / "new.db")
    rebuilt.add(*(records + MESSAGES if feedback_first else MESSAGES + records))
    console.add(*records)  # The console reads its own records back, too.
    assert rebuilt.get("/incidents", verdict="honest") == console.get(
        "/incidents", verdict="honest"
    )
    assert len(console.get("/incidents/i")["incident"]["verdicts"]) == 2
    assert exported(rebuilt) == records


@pytest.mark.parametrize(("verdict", "afterwards"), [("honest", "open"), ("abuse", "abuse")])
def test_a_later_alert_reopens_an_honest_incident_and_is_not_covered(console, verdict, afterwards):
    console.judge("i", verdict)
    console.add(make_alert("i", offset=3))
    assert console.get("/incidents/i")["incident"]["verdict"] == afterwards
    assert len(exported(console)) == 2
    assert console.judge("i", verdict)["verdict"] == verdict


def test_a_ring_that_was_abuse_is_opened_again_by_a_new_account_only(console):
    console.add(make_incident("ring", kind="ring", end=5), make_alert("ring", "bob", offset=5))
    console.judge("ring", "abuse")
    console.add(make_alert("ring", "bob", offset=6))
    assert console.queue(verdict="abuse") == ["ring"]
    console.add(make_alert("ring", "cy", offset=7))
    assert "so it is open again" in console.client.get("/incidents/ring").text


def test_a_ring_that_was_abuse_is_opened_again_by_an_account_with_older_alerts(console):
    console.add(
        make_incident("ring", "bob", kind="ring", end=5), make_alert("ring", "bob", offset=5)
    )
    console.judge("ring", "abuse")
    console.add(make_incident("i", revision=1, merged_into="ring"))
    assert "ring" in console.queue()
    assert console.judge("ring", "abuse")["verdict"] == "abuse"


def test_a_verdict_that_cannot_be_saved_says_so_and_why(console, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_SECONDS", 0)
    with connect(console.path) as db, transaction(db):
        answer = console.client.post("/api/incidents/i/verdict", json={"verdict": "abuse"})
    assert answer.status_code == 503
    assert "nothing was saved" in answer.json["error"] and "locked" in answer.json["error"]


def test_a_verdict_does_not_spread_to_the_ring_that_its_incident_joins(console):
    console.judge("i", "honest")
    console.add(
        make_incident("ring", kind="ring", end=2),
        make_alert("ring", "bob", offset=0),
        make_incident("i", revision=1, merged_into="ring"),
    )
    ring = console.get("/incidents/ring")["incident"]
    assert (ring["verdict"], ring["verdicts"][0]["incident_id"]) == ("open", "i")
    assert {each.player_id for each in exported(console)} == {"ann"}
    console.judge("i", "abuse")
    assert [each.player_id for each in exported(console)[2:]] == ["bob", "ann", "ann"]


def test_in_the_live_demo_a_verdict_of_abuse_takes_the_purchases_out_of_the_players_spend(tmp_path):
    console, settings = Console(tmp_path / "live.db"), Settings()
    engine, batches = Engine(settings), Economy(players=2000, days=6, abuse=0.03).batches()

    def spend(player):
        return engine.segments.outlook(engine.segments.find([player])).spend.item()

    with replay_store(console.path, "a test") as db:
        recorder = LiveRecorder(db, engine, settings)
        pump((decoded for decoded, _ in batches), engine, [recorder])
        incidents = console.get("/incidents", kind="player")["incidents"]["items"]
        theft = next(each for each in incidents if each["money"][0]["money_in"])
        before = spend(player := theft["player_ids"][0])
        console.judge(theft["incident_id"], "abuse")
        assert console.get("/status")["undelivered_verdicts"] == 1
        pump([None], engine, [recorder])
    assert console.get("/status")["undelivered_verdicts"] == 0
    assert spend(player) < before - theft["at_stake"] / 2


def test_a_chargeback_from_elsewhere_shows_on_the_players_page(console):
    console.add(*[Feedback(player_id="ann", verdict="abuse", time=at(9), note="chargeback")] * 2)
    assert [each["note"] for each in console.get("/player", id="ann")["labels"]] == ["chargeback"]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"verdict": "maybe"},
        {"verdict": "abuse", "note": "x" * 2001},
        {"verdict": "abuse", "notes": ""},
        [],
    ],
)
def test_a_wrong_verdict_is_refused(console, body):
    assert console.client.post("/api/incidents/i/verdict", json=body).status_code == 400
    assert not exported(console)
