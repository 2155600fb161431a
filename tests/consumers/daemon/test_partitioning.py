import numpy as np
import pytest

from stream_gmm.consumers.daemon import partitioning as module
from stream_gmm.consumers.daemon.partitioning import PartitioningCheck
from stream_gmm.consumers.kafka.reading import records_of
from support.batches import make_events


def show(partitioning, key, partition=lambda player, n: player % 4, count=3000):
    """Events of 50 players in turn, in batches small enough to be checked whole."""
    for start in range(0, count, 100):
        numbers = range(start, start + 100)
        partitions = np.array([partition(n % 50, n) for n in numbers])
        keys = [key(n % 50, n) for n in numbers]
        records = records_of([b""] * 100, keys, [0] * 100, partitions, numbers)
        players = [f"p{n % 50}" for n in numbers]
        events = make_events(player=players, partition=partitions, offset=records.offset)
        partitioning.observe(records, events)
    return partitioning


def by_id(player, n):
    return b"p%d" % player


@pytest.mark.parametrize("key", [by_id, lambda player, n: b"guild-%d" % (player % 4)])
def test_any_key_that_a_player_keeps_will_do(key):
    assert show(PartitioningCheck(4), key).by_player is True


@pytest.mark.parametrize("key", [lambda player, n: None, lambda player, n: b"%d" % n])
def test_other_keys_show_within_one_partition_and_one_batch(key):
    assert show(PartitioningCheck(4), key, lambda player, n: 0, count=100).by_player is False


def test_one_keyless_record_among_many_changes_nothing():
    assert show(
        PartitioningCheck(4), lambda player, n: None if n == 2500 else b"p%d" % player
    ).by_player


def test_mending_the_producer_is_noticed():
    partitioning = show(PartitioningCheck(4), lambda player, n: None)
    assert show(partitioning, by_id, count=30_000).by_player is True


def test_workers_notice_together_that_one_key_goes_to_two_partitions():
    one, two = (show(PartitioningCheck(2), by_id, lambda player, n, at=at: at) for at in (0, 1))
    one.compare(one.sample())
    assert one.by_player and two.by_player
    one.compare(two.sample())
    assert one.by_player is False


def test_after_partitions_are_added_it_waits_for_producers_and_then_for_players(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(module.time, "monotonic", lambda: now[0])
    partitioning = PartitioningCheck(2)
    partitioning.count_partitions(4)
    assert show(partitioning, by_id).by_player is False
    now[0] += 3600
    partitioning.count_partition_changes(100)
    assert partitioning.by_player is False
    assert show(partitioning, by_id, count=15_000).by_player is True
