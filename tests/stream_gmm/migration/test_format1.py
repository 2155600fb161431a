"""Snapshots that release 0.1.0 wrote must open whole, in every later release."""

import csv
import io
import json
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.consumers.sinks.player_export import write_players
from stream_gmm.snapshots import dumps, loads, of_topic, open_engine
from support.batches import column, judge, make_events
from support.snapshots import FORMAT1, Worker, format1_log, format1_store, totals

KAFKA = {"topic": "transactions", "group": "stream-gmm"}
SETTINGS = Settings(kafka=KAFKA)


def by_player(export):
    return {row["player_id"]: row for row in csv.DictReader(export.splitlines())}


@pytest.mark.parametrize("name", ["one_worker", "two_workers"])
def test_every_players_totals_dates_segment_and_churn_are_as_they_were(name):
    ours = exported(open_engine(FORMAT1 / name))
    theirs = by_player((FORMAT1 / name / "players.csv").read_text())
    assert ours.keys() == theirs.keys()

    def values(export, key):
        return np.array([float(export[player][key]) for player in theirs])

    # The clock of 0.1.0 ran up to some hours behind the events.
    tolerances = {"transactions": 0, "spend": 1e-3, "active_days": 0.1, "churn_probability": 0.02}
    for key, tolerance in (tolerances | {"recency_days": 0.11, "tenure_days": 0.11}).items():
        np.testing.assert_allclose(values(ours, key), values(theirs, key), atol=tolerance)
    assert np.mean(values(ours, "segment") == values(theirs, "segment")) > 0.99
    for key in ("recent_spend", "revenue_at_risk"):
        assert values(ours, key).sum() == pytest.approx(values(theirs, key).sum(), rel=0.02)


def exported(engine):
    write_players(engine, export := io.StringIO())
    return by_player(export.getvalue())


def test_totals_that_hold_a_games_currency_are_set_aside_and_spend_begins_again(caplog):
    engine = open_engine(FORMAT1 / "with_gold")
    [warning] = caplog.records
    assert (warning.currencies, warning.types) == (["GOLD"], ["reward"])
    ours, theirs = exported(engine), by_player((FORMAT1 / "with_gold/players.csv").read_text())
    assert ours.keys() == theirs.keys()
    for player, row in ours.items():
        assert {row[key] for key in ("spend", "paid", "recent_spend", "revenue_at_risk")} == {"0"}
        assert float(row["unverified_spend"]) == pytest.approx(float(theirs[player]["spend"]))
        assert row["transactions"] == theirs[player]["transactions"]
    churn = [[float(each[p]["churn_probability"]) for p in ours] for each in (ours, theirs)]
    assert np.corrcoef(churn)[0, 1] > 0.95
    assert np.mean(churn[0]) == pytest.approx(np.mean(churn[1]), abs=0.02)

    when = {"player": player, "time": format1_log().events.time[-1], "amount": 7}
    engine.process(make_events(type=["purchase", "reward"], currency=["USD", "GOLD"], **when))
    (restarted := Engine(Settings())).restore(loads(dumps(engine.state())))
    after = exported(restarted)[player]
    assert (after["spend"], after["unverified_spend"]) == ("7", row["unverified_spend"])


@pytest.mark.parametrize(
    ("uses", "settings", "is_mixed", "warnings"),
    [
        ({}, {}, False, 0),
        ({"": 500}, {}, False, 0),
        ({"GEMS": 1}, {}, False, 1),
        ({"GEMS": 100}, {"currencies": {"rates": {"GEMS": 0.01}}}, True, 1),
        ({"USDT": 100}, {}, True, 1),
        ({"USDT": 100}, {"currencies": {"rates": {"USDT": 1}}}, False, 0),
        ({}, {"events": {"roles": {"purchase": "sink"}}}, True, 1),
    ],
)
def test_totals_stay_spend_where_the_stream_had_little_else(
    uses, settings, is_mixed, warnings, tmp_path, caplog
):
    store = format1_store("one_worker", tmp_path)
    saved, engine = store.load(store.headers()[0]), Engine(Settings(**settings))
    saved["engine"]["model"]["currencies"]["uses"] |= uses
    engine.restore(saved)
    assert len(caplog.records) == warnings
    rows = exported(engine).values()
    assert all(("unverified_spend" in row) == is_mixed for row in rows)
    assert any(float(row["spend"]) for row in rows) != is_mixed


def test_two_workers_keep_their_offsets_and_players(tmp_path):
    store = format1_store("two_workers", tmp_path)
    workers = [Worker(store, [partition], SETTINGS) for partition in (0, 1)]
    assert sum(sum(each.offsets.values()) for each in workers) == 5000
    assert sum(each.engine.players for each in workers) == 309
    assert all(each.engine.ready for each in workers)


@pytest.mark.parametrize(("name", "offset"), [("warming_up", 400), ("one_worker", 5000)])
def test_a_worker_goes_on_as_if_this_release_had_read_it_all(name, offset, tmp_path):
    store, events = format1_store(name, tmp_path), format1_log().events
    whole = Engine(SETTINGS)
    expected = judge(whole, [events])
    worker = Worker(store, [0], SETTINGS)
    assert worker.offsets == {0: offset}
    assert worker.engine.unjudged_offsets() == ({0: 0} if offset == 400 else {})
    worker.save()
    worker = Worker(store, [0], SETTINGS).take(events.take(slice(offset - 300, None)))
    assert worker.engine.duplicates >= 300
    assert totals(worker.engine) == totals(whole)

    rows = np.concatenate([each.events.row for each in worker.verdicts])
    assert rows[0] == (0 if offset == 400 else offset)
    abuse, flagged = format1_log().labels[rows], column(worker.verdicts, "flagged")
    usual = column(expected, "flagged")[-len(rows) :]
    assert flagged[~abuse].sum() <= usual[~abuse].sum() + 0.003 * len(rows)
    assert flagged[abuse].sum() >= 0.7 * usual[abuse].sum() > 0


def test_a_refund_may_bear_the_id_of_a_purchase_from_before_the_upgrade():
    engine, events = open_engine(FORMAT1 / "one_worker"), format1_log().events
    same = {"event_id": events.event_id[0], "player": events.player[0], "time": events.time[5001]}
    [verdicts] = engine.process(make_events(type=["purchase", "refund", "refund"], **same))
    assert list(verdicts.events.type) == ["refund"]


def test_an_upgrade_may_add_a_field_too(tmp_path):
    settings = Settings(kafka=KAFKA, events={"numeric": ["level"], "categorical": ["platform"]})
    for name, players, held in (("one_worker", 309, 0), ("warming_up", 0, 400)):
        engine = Worker(format1_store(name, tmp_path), [0], settings).engine
        assert (engine.players, engine.held) == (players, held)
        events = make_events(1000, numeric=np.ones((1000, 1)), categorical=["ios"])
        assert sum(map(len, engine.process(events))) == 1000 + held


def test_a_worker_of_the_old_release_sees_only_an_empty_replay_and_keeps_its_own(tmp_path):
    store = format1_store("one_worker", tmp_path)
    [old], worker = store.headers(), Worker(store, [0], SETTINGS)
    new = [worker.read(1).save() for _ in range(8)][-1]
    document = json.loads(
        zipfile.ZipFile(Path(store.path, f"{new.id}.snapshot")).read("state.json")
    )
    header = document["state"]["header"]
    assert (document["format"], header["generation"]) == (1, new.generation)
    assert (header["topic"], header["offsets"], header["warm"]) == (None, {}, False)
    assert old.id in {each.id for each in store.headers()}


def test_what_an_old_worker_saves_counts_only_if_the_upgrade_was_undone(tmp_path):
    store = format1_store("one_worker", tmp_path)
    [old], new = store.headers(), Worker(store, [0], SETTINGS).save()
    for hours, best in ((2, 2), (48, 1)):
        later = {"generation": 9, "created": new.created + timedelta(hours=hours)}
        headers = [old.model_copy(update=later), new]
        assert of_topic(headers, old.topic, old.group)[0].format == best
