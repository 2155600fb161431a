# ruff: noqa: F811

from dataclasses import replace

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.columns.texts import Texts
from stream_gmm.events.durations import DAY
from stream_gmm.snapshots import open_group
from stream_gmm.snapshots.recovery import placed_elsewhere
from support.batches import judge
from support.snapshots import SETTINGS, Worker, keyed, replay, store, totals  # noqa: F401
from support.spenders import between, inserted, purchases

LOG = purchases(days=100)


def with_ids(events):
    return replace(events, event_id=Texts.of([f"e{row}" for row in events.row]))


def counts(engine):
    return {player: each[:2] for player, each in totals(engine).items()}


def whole(events):
    judge(engine := Engine(SETTINGS), [events])
    return engine


def read(store, events, *shares, settings=SETTINGS):
    """Workers with these partitions start one after another, read the events, and save."""
    events = keyed(events, sum(map(len, shares)))
    workers = [Worker(store, share, settings) for share in shares]
    for worker in workers:
        worker.take(events).save()
    return workers


@pytest.mark.parametrize("shares", [[[0]], [[0, 1, 2]], [[0], [1, 2], [3]]], ids=str)
@pytest.mark.parametrize("ids", ["both", "neither", "topic"])
def test_a_daemon_keeps_a_replays_players_and_counts_the_overlap_once(store, shares, ids):
    log = LOG if ids == "neither" else with_ids(LOG)
    replay(store, between(log if ids == "both" else LOG, 0, 80))
    read(store, between(log, 60, 90), *shares)
    read(store, between(log, 90, 100), *(each[::-1] for each in shares[::-1]))
    engine, expected = open_group(store, SETTINGS), whole(log)
    assert totals(engine) == totals(expected)
    assert engine.partition_changes == 0
    assert engine.status().churn_rate == pytest.approx(expected.status().churn_rate, abs=0.05)


def test_segments_and_churn_are_there_before_the_first_event(store):
    expected = replay(store, LOG).status()
    assert Worker(store, [0, 1]).engine.status().segments == expected.segments


def test_workers_count_each_imported_player_once_between_them(store):
    replay(store, between(LOG, 0, 80))
    first, second = read(store, between(LOG, 80, 100), [0], [1])
    first.engine.release(placed_elsewhere(store, first.save()))
    assert first.engine.players + second.engine.players == len(set(LOG.player))


def test_a_worker_that_joins_later_finds_the_history_in_anothers_snapshot(store):
    replay(store, between(LOG, 0, 80))
    topic = keyed(between(LOG, 60, 100), 2)
    for partition in (0, 1):
        Worker(store, [partition]).take(topic).save()
    assert totals(open_group(store, SETTINGS)) == totals(whole(LOG))


@pytest.mark.parametrize("grain", [1, DAY])
@pytest.mark.parametrize("window", [100, 500_000])
def test_an_export_may_have_coarser_times_and_end_in_the_middle_of_a_day(store, grain, window):
    settings = Settings(detection={"warmup_events": 20}, players={"duplicate_window": window})
    export = between(LOG, 0, 80.5)
    replay(store, replace(export, time=export.time // grain * grain), settings)
    [worker] = read(store, between(LOG, 40, 100), [0], settings=settings)
    assert counts(worker.engine) == counts(whole(LOG))


def test_events_that_the_export_lacks_count_though_they_are_no_newer(store):
    export = between(LOG, 20, 80)
    twin = {"player": export.player[-1], "time": export.time[-1], "amount": export.amount[-1]}
    late = {"player": export.player[-1], "time": export.time[-1] - DAY}
    topic = inserted(inserted(LOG, len(LOG), **twin), len(LOG), **late)
    replay(store, export)
    [worker] = read(store, topic, [0])
    assert counts(worker.engine) == counts(whole(topic))


@pytest.mark.parametrize("log", [LOG, with_ids(LOG)], ids=["no ids", "ids"])
def test_a_move_to_another_topic_keeps_the_players(store, log):
    read(store, between(log, 0, 80), [0], [1])
    settings = SETTINGS.model_copy(update={"kafka": Settings(kafka={"topic": "new"}).kafka})
    assert Worker(store, [0, 1], settings).offsets == {0: 0, 1: 0}
    read(store, between(log, 60, 100), [0, 1], [2], settings=settings)
    assert totals(open_group(store, settings)) == totals(whole(log))


def test_history_replaces_a_start_that_never_left_its_warm_up(store):
    read(store, between(LOG, 60, 100).take(slice(5)), [0])
    replay(store, between(LOG, 0, 80))
    [worker] = read(store, between(LOG, 60, 100), [0])
    assert totals(worker.engine) == totals(whole(LOG))


def test_a_later_replay_does_not_displace_a_daemons_own_snapshots(store, caplog):
    [worker] = read(store, between(LOG, 0, 20), [0])
    replay(store, LOG)
    assert totals(Worker(store, [0]).engine) == totals(worker.engine)
    assert "there is a newer" in caplog.text


def test_no_daemon_starts_from_a_trial_and_none_is_thinned_for_one(store):
    replay(store, LOG, trial=True)
    engine = Worker(store, [0]).engine
    assert (engine.players, engine.ready) == (0, False)
    history = replay(store, between(LOG, 0, 10))
    for _ in range(17):
        replay(store, LOG.take(np.arange(30)), trial=True)
    assert totals(Worker(store, [0]).engine) == totals(history)
