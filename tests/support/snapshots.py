"""Stores of snapshots, and workers that use them with no broker."""

import gzip
import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from stream_gmm import Decoder, Engine, Settings
from stream_gmm.consumers.loop import pump
from stream_gmm.consumers.sinks.replay_snapshot import ReplaySnapshot
from stream_gmm.events.batch import Decoded
from stream_gmm.snapshots import SnapshotStore, resume

from .batches import make_events

FORMAT1 = Path(__file__).parents[1] / "fixtures" / "format1"
SETTINGS = Settings(detection={"warmup_events": 20})


@pytest.fixture
def store(request, tmp_path):
    in_bucket = getattr(request, "param", None) == "bucket"
    directory = f"{request.getfixturevalue('bucket')}/game" if in_bucket else str(tmp_path / "new")
    store = SnapshotStore(directory, writable=True)
    store.url = directory
    return store


anywhere = pytest.mark.parametrize("store", ["folder", "bucket"], indirect=True)


class Worker:
    def __init__(self, store, partitions, settings=SETTINGS):
        self.store = store
        self.engine, self.lineage = resume(store, settings, partitions)
        sources = self.lineage.sources
        self.offsets = {p: sources[p].offsets[p] if p in sources else 0 for p in partitions}

    def read(self, count, amount=5.0):
        for partition, offset in self.offsets.items():
            players = [f"{partition}-{offset + n}" for n in range(count)]
            amounts = amount * np.random.default_rng(offset).lognormal(size=count)
            self.engine.process(make_events(player=players, amount=amounts, partition=partition))
            self.offsets[partition] += count
        return self

    def take(self, events):
        """Read those of these events that are on its partitions."""
        events = events.take(np.isin(events.partition, list(self.offsets)))
        self.verdicts = self.engine.process(events)
        for partition in events.partition.tolist():
            self.offsets[partition] += 1
        return self

    def save(self):
        snapshot = self.lineage.capture(self.engine, self.offsets)
        self.store.save(snapshot, keep=5)
        return snapshot.header


def replay(store, events, settings=SETTINGS, trial=False):
    """Leave a replay's snapshot in the store."""
    engine = Engine(settings)
    snapshot = ReplaySnapshot(store.url, engine, settings, trial)
    pump([Decoded(events), None], engine, [snapshot])
    snapshot.save()
    return engine


def keyed(events, partitions):
    return replace(events, partition=(events.player.keys % np.uint64(partitions)).astype(np.int64))


def totals(engine):
    """By player: transactions, spend in the stream's currency, and the first and last times."""
    seen, rfm = engine.segments.outlook(np.arange(len(engine.table))), engine.table["rfm"]
    columns = (
        seen.transactions,
        (seen.spend / engine.unit.dollars).round(4),
        rfm["first"],
        rfm["last"],
    )
    return dict(zip(seen.ids.tolist(), zip(*columns, strict=True), strict=True))


def format1_store(name, folder):
    """A copy of snapshots that release 0.1.0 wrote."""
    store = SnapshotStore(str(shutil.copytree(FORMAT1 / name, folder / name)), writable=True)
    store.url = store.path
    return store


@cache
def format1_log():
    """The events that those snapshots began with, and 2,000 more."""
    lines = gzip.decompress((FORMAT1 / "events.jsonl.gz").read_bytes()).splitlines()
    return Decoder(Settings(), label="label").decode_objects(map(json.loads, lines))
