"""The store's file: retention, erasure, and what it refuses to be."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from stream_gmm.columns.texts import Texts
from stream_gmm.consumers.console.store import retention
from stream_gmm.consumers.console.store.database import connect, prepare
from stream_gmm.consumers.console.store.erasure import apply_erasures, forget
from stream_gmm.consumers.console.store.verdicts import all_feedback, deliver
from stream_gmm.detection.feedback import Feedback
from stream_gmm.errors import StreamGMMError
from support.batches import START
from support.console import Console, at, make_alert, make_incident

DAY = 86400
GONE = "zebediah"


def fill(console):
    console.add_events(
        player=[GONE, "bob"], counterparty=["bob", GONE], links=[["his-phone", "phone"], ""]
    )
    shared = {"field": "counterparty", "value": GONE}
    console.add(
        make_incident("own", GONE),
        make_alert("own", GONE, links={"device_id": "his-phone"}),
        make_incident(
            "ring",
            kind="ring",
            player_ids=[GONE, "bob"],
            shared=[shared],
            summary=f"2 accounts fed {GONE}.",
        ),
        make_alert("ring", "bob", offset=1, counterparty=GONE, shared=shared, text=f"Paid {GONE}"),
        make_alert("ring", GONE, offset=2, links={"device_id": "his-phone"}),
        Feedback(player_id="bob", verdict="honest", time=at(0), note=f"robbed by {GONE}"),
        Feedback(player_id=GONE, verdict="abuse", time=at(0)),
    )


def hear(console, erasures):
    """As the snapshot folder gives them: by the hash of each player's id."""
    keys = Texts.of(list(erasures)).keys.tolist()
    with connect(console.path) as db:
        apply_erasures(db, dict(zip(keys, erasures.values(), strict=True)))


def contents(console):
    return b"".join(path.read_bytes() for path in console.path.parent.glob("console.db*"))


def rows(console):
    """The tables that hold anything."""
    with connect(console.path) as db:
        names = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        held = {name for (name,) in names if db.execute(f"SELECT 1 FROM {name}").fetchone()}
    return {name for name in held if not name.startswith(("summaries_", "facts"))}


def test_an_erased_player_leaves_no_byte_and_the_topics_do_not_bring_them_back(console):
    fill(console)
    console.judge("own", "abuse", note=f"{GONE} admitted it")
    console.judge("ring", "abuse", note=f"{GONE} leads it")
    with connect(console.path) as db:  # As a running console would, this keeps the log in use.
        published = list(all_feedback(db))
        forget(console.path, [GONE])
        assert GONE.encode() not in contents(console)
        assert b"his-phone" not in contents(console)
        retention.clear(db)
    fill(console)
    console.add(*published)

    assert console.queue(verdict="all") == ["ring"]
    assert console.client.get(f"/player?id={GONE}").status_code == 404
    for path in ("/api/incidents/ring", "/api/player?id=bob", "/feedback.jsonl"):
        shown = console.client.get(path).text
        assert "bob" in shown and GONE not in shown


@pytest.mark.parametrize("by_hash", [False, True])
@pytest.mark.parametrize("note", ["A second account of {}.", "With p1,{},22", "{}'s friend"])
def test_a_note_on_another_players_incident_loses_the_erased_id(console, note, by_hash):
    console.add(make_incident("other", "cy"))
    console.judge("other", "abuse", note=note.format(GONE))
    if by_hash:
        hear(console, {GONE: time.time()})
    else:
        forget(console.path, [GONE])
    [verdict] = console.get("/incidents/other")["incident"]["verdicts"]
    assert verdict["note"] == note.format("(erased)")


def test_an_erasure_from_a_machine_whose_clock_is_behind_is_applied(console):
    fill(console)
    now = time.time()
    hear(console, {"cy": now})
    hear(console, {"cy": now, GONE: now - 60})
    assert GONE.encode() not in contents(console)


@pytest.mark.parametrize("heard_first", [False, True])
def test_a_new_store_honours_the_erasures_of_the_snapshot_folder(console, heard_first):
    erasures = {GONE: time.time()}
    if heard_first:
        hear(console, erasures)
    fill(console)
    said = {"verdict": "abuse", "time": at(9), "note": f"Led by {GONE}."}
    console.add(Feedback(player_id="bob", incident_id="ring", **said))
    hear(console, erasures)
    assert console.queue(verdict="all") == ["ring"]
    assert GONE.encode() not in contents(console)


def test_what_an_erased_player_does_afterwards_is_shown(console):
    forget(console.path, [GONE])
    later = datetime.now(UTC).timestamp() + 60 - START
    console.add(make_incident("new", GONE, start=later), make_alert("new", GONE, time=later))
    assert console.get("/incidents/new")["alert"]["player_id"] == GONE


def test_erasing_makes_no_store_where_there_is_none(tmp_path):
    forget(tmp_path / "console.db", [GONE])
    assert not list(tmp_path.iterdir())


def test_events_expire_first_then_incidents_and_a_verdict_only_once_it_is_sent(
    console, monkeypatch
):
    fill(console)
    console.add(make_incident("part", merged_into="ring"))
    console.judge("own", "abuse")
    now, everything = time.time(), rows(console)

    def after(days):
        monkeypatch.setattr(retention.time, "time", lambda: now + days * DAY)
        with connect(console.path) as db:
            while retention.expire(db, console.settings.console):
                pass
        return rows(console)

    monkeypatch.setattr(retention, "_AT_ONCE", 1)
    assert after(29) == everything
    assert after(31) == everything - {"events", "flows", "links"}
    console.get("/incidents/ring")
    assert after(91) == {"verdicts"}
    with connect(console.path) as db:
        deliver(db, list)
    assert after(91) == set()


def test_an_erasure_does_not_keep_an_incident_past_its_retention(console, monkeypatch):
    console.add(make_incident("ring", kind="ring", player_ids=[GONE, "bob", "cy"]))
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 80 * DAY)
    forget(console.path, [GONE])
    monkeypatch.setattr(time, "time", lambda: now + 91 * DAY)
    with connect(console.path) as db:
        retention.expire(db, console.settings.console)
    assert console.get("/incidents")["totals"]["open"]["incidents"] == 0
    forget(console.path, ["bob"])
    assert rows(console) == {"forgotten"}


def test_the_store_is_its_owners_alone(console):
    assert console.path.stat().st_mode & 0o077 == 0


def test_a_replay_and_the_topics_never_share_a_store(console):
    with pytest.raises(StreamGMMError, match="holds a replay's results"):
        prepare(console.path, "topics")


def test_another_programs_file_is_refused_and_left_as_it_was(tmp_path):
    text, database = tmp_path / "log.csv", tmp_path / "game.db"
    text.write_text("player,amount\n" * 100)
    with closing(sqlite3.connect(database)) as db:
        db.execute("CREATE TABLE events (id)")
    for path in (text, database):
        before = path.read_bytes()
        with pytest.raises(StreamGMMError, match=path.name):
            Console(path)
        assert path.read_bytes() == before
