"""Incidents through batches, restarts, rebalances and several workers."""

from dataclasses import replace

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.events.durations import DAY, MINUTE
from stream_gmm.incidents.tracker import IncidentTracker
from stream_gmm.snapshots import dumps, loads
from support.batches import START, cut, make_events
from support.incidents import Run, final, finders, flagged, gold, merged, play


def eventful(seed):
    rng, week = np.random.default_rng(seed), play(8, seed=seed)
    strays = flagged(gold(rng.uniform(0, 8 * DAY, 150), rng.integers(0, 30, 150)))
    ring = flagged(
        gold(rng.uniform(DAY, 3 * DAY, 40), rng.integers(20, 50, 40), links=["", "c"]), "c"
    )
    exploits = flagged(finders(5, players=150, amount=9000)), finders(6.5, each=15)
    events = merged(week, strays, ring, *exploits)
    events.time[rng.integers(0, len(events), 20)] += rng.choice([-1e8, 1e8], 20)
    events.time[3000:3300] += 1e8  # Enough to move the clock, which must then come back.
    return events


def partitioned(events, count):
    return replace(events, partition=(events.player.keys % np.uint64(count)).astype(np.int64))


def resumed(run, *states):
    """As the engine does, given each saved state with the partitions to take from it."""
    run.tracker = IncidentTracker(run.settings)
    run.tracker.restore(states[0][0])
    for state, partitions in states:
        run.tracker.absorb(state, partitions)
    return run


def saved(run):
    return loads(dumps(run.tracker.state()))


def in_step(events, workers):
    """Each reads its partition, and they confer every minute of an hour that has the exploit."""
    minutes = START + 5 * DAY + MINUTE * np.arange(-1, 60)
    for batch in cut(events, events.time.searchsorted(minutes)):
        for partition, worker in enumerate(workers):
            worker.feed(batch.take(batch.partition == partition))
        leader, *followers = (worker.tracker for worker in workers)
        for follower in followers:
            leader.merge(loads(dumps(follower.model())), 1 / len(workers))
        for follower in followers:
            follower.adopt(loads(dumps(leader.model())))
    return final([it for each in workers for it in (*each.messages, *each.tracker.open())])


@pytest.mark.parametrize("seed", range(3))
def test_batches_and_restarts_change_nothing(seed):
    rng, events = np.random.default_rng(seed), eventful(seed)
    exploit = int(np.argmax(events.amount == 9000))
    whole, parts = Run(events), Run()
    for batch in cut(events, [*rng.integers(0, len(events), 15), *range(exploit, exploit + 8)]):
        parts.feed(batch)
        resumed(parts, (saved(parts), None))
    assert {each.kind for each in whole.incidents()} == {"player", "ring", "economy"}
    assert parts.incidents() == whole.incidents()
    assert parts.alerts == whole.alerts
    np.testing.assert_equal(saved(parts), saved(whole))


def test_several_workers_report_one_exploit_and_one_ring_whose_parts_add_up():
    ring = flagged(gold(2 * DAY + np.arange(30), np.arange(30), links=["", "c"]), "c")
    events = merged(play(6, a_day=4000), ring, flagged(finders(5, players=60, amount=9000)))
    alone, together = (
        Run(events).incidents(),
        in_step(partitioned(events, 4), [Run() for _ in range(4)]),
    )
    assert [it.incident_id for it in together] == [it.incident_id for it in alone]
    assert [it.alerts for it in together] == [30, 60]
    assert together[1].movement.total == alone[1].movement.total


def test_a_ring_that_is_too_small_on_each_worker_is_major():
    ring = flagged(gold(5 * DAY + np.arange(6), np.arange(6), links=["", "c"]), "c")
    events = merged(ring, gold(5 * DAY + np.arange(300), 100 + np.arange(300)))
    workers = [Run() for _ in range(3)]
    [incident] = in_step(replace(events, partition=np.arange(len(events)) // 2 % 3), workers)
    assert (incident.players, incident.major) == (6, True)
    assert all(each.tracker.counts().became_major["ring"] == 1 for each in workers)


def test_evidence_that_is_too_thin_on_each_worker_adds_up():
    events = merged(play(6, a_day=6000), finders(5, players=12, amount=9000))
    events = partitioned(events, 6)
    events.partition[events.amount == 9000] = np.arange(12) % 6
    assert not any(Run(events.take(events.partition == each)).incidents() for each in range(6))
    [incident] = in_step(events, [Run() for _ in range(6)])
    assert incident.movement.actual == 9000


def test_workers_that_notice_on_different_days_agree_on_one_id():
    exploit = finders(5 - 8 / 1440, players=40, amount=9000)
    events = partitioned(merged(play(6, a_day=4000), exploit), 2)
    events.partition[events.amount == 9000] = np.arange(40) >= 12
    [incident] = in_step(events, [Run(), Run()])
    assert incident.movement.events == 40


def test_a_worker_that_takes_over_more_partitions_sees_no_crowd():
    chests = play(7, a_day=20_000)
    events = partitioned(chests.take(chests.amount < 400), 8)
    before, after = cut(events, [events.time.searchsorted(START + 5 * DAY)])
    one, rest = (
        Run(before.take(chosen)) for chosen in (before.partition == 0, before.partition > 0)
    )
    heir = resumed(Run(), (saved(one), [0]), (saved(rest), range(1, 8)))
    heir.feed(after)
    assert not heir.incidents()


def test_a_players_incident_goes_with_their_partition():
    first, second = cut(
        flagged(merged(gold([0, 1, 60, 61], list("abab"), partition=[0, 1, 0, 1]))), [2]
    )
    old = Run(first)
    heir = resumed(Run(), (saved(old), [1]))
    heir.feed(second.take(second.partition == 1))
    [incident] = heir.incidents()
    assert (incident.incident_id, incident.alerts) == (old.alerts[1].incident_id, 2)


def test_a_new_rate_for_a_real_currency_is_no_exploit():
    before, after = cut(make_events(3000, amount=500, currency="ARS", item="pack"), [2000])
    old, new = (Engine(Settings(currencies={"rates": {"ARS": rate}})) for rate in (0.01, 0.001))
    old.process(before)
    new.restore(loads(dumps(old.state())))
    new.process(after)
    assert "economy" not in {each.kind for each in new.incidents.open()}
