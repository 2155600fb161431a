import sys
from itertools import chain

import numpy as np
import pytest

from stream_gmm.consumers.kafka import merging
from stream_gmm.consumers.kafka.merging import MergingReader
from stream_gmm.consumers.kafka.reading import NO_RECORDS, records_of


class Backlog:
    """Like a broker, it sends a long stretch of one partition at a time."""

    def __init__(self, times, seed=0, value=b"", mute=()):
        self._times, self._value, self.mute = times, value, set(mute)
        self._rng, self.ends = np.random.default_rng(seed), dict(enumerate(map(len, times)))

    def seek(self, offsets):
        self._at, self._paused = dict(offsets), set()

    def pause(self, partitions):
        self._paused = partitions

    def positions(self):
        return dict(self._at)

    def poll(self, seconds, budget=None):
        unread = {p for p, at in self._at.items() if at < self.ends[p]} - self._paused - self.mute
        if not unread:
            return NO_RECORDS
        partition = int(self._rng.choice(sorted(unread)))
        start = self._at[partition]
        self._at[partition] = end = min(start + self._rng.integers(1, 500), self.ends[partition])
        count, times = end - start, self._times[partition][start:end]
        return records_of(
            [self._value] * count, [None] * count, times, [partition] * count, range(start, end)
        )


def read(backlog, merged=None):
    """All records, and the most that were held at once."""
    merged, batches, most = merged or opened(backlog), [], 0
    while any(
        merged.positions()[p] < end for p, end in backlog.ends.items() if p not in backlog.mute
    ):
        batches.append(merged.poll(0, backlog.ends))
        most = max(most, sum(backlog.positions().values()) - sum(merged.positions().values()))
    columns = zip(*(vars(batch).values() for batch in batches), strict=True)
    return records_of(*map(chain.from_iterable, columns)), most


def opened(backlog):
    merged = MergingReader(backlog)
    merged.seek(dict.fromkeys(backlog.ends, 0))
    return merged


def rising(seed, sizes):
    rng = np.random.default_rng(seed)
    return [np.sort(rng.integers(1, 20_000, size)) for size in sizes]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_is_that_of_time_however_the_fetches_fall(seed):
    times = rising(seed, [5000, 40, 0, 3000])
    (one, _), (other, _) = (read(Backlog(times, seed + fetches)) for fetches in (0, 100))
    assert one.timestamps.tolist() == sorted(np.concatenate(times))
    assert one.partition.tolist() == other.partition.tolist()
    for partition, each in enumerate(times):
        assert one.offset[one.partition == partition].tolist() == list(range(len(each)))


def test_partitions_take_turns_where_all_timestamps_are_the_same():
    records, _ = read(Backlog([np.full(2000, 7)] * 3))
    assert records.partition.tolist() == [0, 1, 2] * 2000


@pytest.mark.parametrize("wrong", [-1, 0, 2**62])
def test_a_wrong_clock_does_not_disorder_the_other_records(wrong):
    times = rising(0, [5000] * 3)
    times[1][100:112] = wrong
    records, _ = read(Backlog(times))
    right = records.timestamps[records.timestamps != wrong]
    assert np.mean(right == np.maximum.accumulate(right)) > 0.97


def test_a_partition_that_is_far_ahead_waits_on_the_broker_and_not_in_memory(monkeypatch):
    monkeypatch.setattr(merging, "HELD_BYTES", 2_000_000)
    times = [np.arange(20_000), np.arange(20_000) + 10**6]
    records, most = read(Backlog(times, value=b"x" * 800))
    assert np.all(np.diff(records.timestamps) > 0)
    assert most < 2000


def test_a_partition_that_sends_nothing_holds_the_others_up_only_briefly(monkeypatch):
    backlog = Backlog(rising(0, [100, 100]), mute=[1])
    merged = opened(backlog)
    assert not any(len(merged.poll(0, backlog.ends)) for _ in range(20))
    monkeypatch.setattr(merging, "PATIENCE_SECONDS", 0)
    assert len(read(backlog, merged)[0]) == 100
    backlog.mute.clear()
    assert len(read(backlog, merged)[0]) == 100


def test_a_backlog_that_comes_in_small_fetches_is_gathered_and_live_records_are_not(monkeypatch):
    waits = []
    monkeypatch.setattr(merging.time, "sleep", waits.append)
    for size, gathers in ((1000, False), (10_000, True)):
        backlog = Backlog(rising(0, [size]))
        merged = opened(backlog)
        for _ in range(3):
            merged.poll(1, backlog.ends)
        assert bool(waits) == gathers


def test_a_batch_that_is_cut_for_its_size_keeps_the_order(monkeypatch):
    monkeypatch.setattr(merging, "BATCH_BYTES", 20_000)
    times = rising(0, [2000, 500, 1000])
    assert read(Backlog(times))[0].timestamps.tolist() == sorted(np.concatenate(times))


def test_records_that_have_been_given_out_are_not_kept_in_memory(monkeypatch):
    monkeypatch.setattr(merging, "BATCH_BYTES", 1000)
    backlog = Backlog(rising(0, [400]), value=bytes(50))
    merged, references = opened(backlog), sys.getrefcount(backlog._value)
    merged.poll(0, backlog.ends)
    held = backlog.positions()[0] - merged.positions()[0]
    now = sys.getrefcount(backlog._value)
    assert now - references == held > 0
