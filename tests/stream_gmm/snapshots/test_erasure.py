# ruff: noqa: F811

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from stream_gmm import Settings
from stream_gmm.columns.packed import Packed
from stream_gmm.columns.texts import Texts
from stream_gmm.snapshots import SnapshotStore, forget, loads, open_group
from support.batches import make_events
from support.object_store import bucket  # noqa: F401
from support.snapshots import (  # noqa: F401
    SETTINGS,
    Worker,
    anywhere,
    format1_log,
    format1_store,
    keyed,
    replay,
    store,
    totals,
)

LOG = format1_log()
ABUSER = LOG.events.player[int(np.flatnonzero(LOG.labels[:4000])[-1])]
EVENTS = keyed(replace(LOG.events, record_time=np.full(len(LOG.events), 1.79e9)), 2)


def mentions(tree, player):
    """Whether the id or its key is anywhere, apart from the list of erasures itself."""
    [key] = Texts.of([player]).keys
    if isinstance(tree, Packed):
        tree = np.asarray(tree)
    if isinstance(tree, dict):
        return any(mentions([k, it], player) for k, it in tree.items() if k != "erasures")
    if isinstance(tree, np.ndarray) and not isinstance(tree.dtype, np.dtypes.StringDType):
        return key.tobytes() in tree.tobytes()
    if isinstance(tree, list | np.ndarray):
        return any(mentions(each, player) for each in tree)
    return player in str(tree) or str(key) in str(tree)


def holders(store, player):
    return [header.id for header in store.headers() if mentions(store.load(header), player)]


@anywhere
def test_a_player_leaves_every_snapshot_and_nobody_else_does(store):
    replay(store, EVENTS.take(slice(3000)))
    for part in (slice(3000, 4000), slice(4000, 5000)):
        for partition in (0, 1):
            Worker(store, [partition]).take(EVENTS.take(part)).save()
    expected, offsets = totals(open_group(store, SETTINGS)), Worker(store, [0, 1]).offsets
    assert len(holders(store, ABUSER)) >= 2
    assert forget(store, SETTINGS, [ABUSER, "nobody"]) == {ABUSER}
    assert not holders(store, ABUSER)
    del expected[ABUSER]
    assert totals(open_group(store, SETTINGS)) == expected
    assert (len(store.headers()), Worker(store, [0, 1]).offsets) == (5, offsets)


def test_neither_a_catch_up_nor_a_revert_nor_a_replay_brings_them_back(store):
    header = Worker(store, [0, 1]).take(EVENTS.take(slice(100))).save()
    forget(store, SETTINGS, [ABUSER])
    store.revert_to(header)
    gifts = make_events(3, counterparty=ABUSER, record_time=1.79e9)
    worker = Worker(store, [0, 1]).take(EVENTS.take(slice(100, None))).take(gifts)
    assert list(worker.verdicts[0].events.counterparty) == [""] * 3
    worker.save()
    replay(store, LOG.events)
    assert not holders(store, ABUSER)


def test_what_they_do_afterwards_is_a_new_history_that_stays(store):
    Worker(store, [0, 1]).take(EVENTS).save()
    forget(store, SETTINGS, [ABUSER])
    Worker(store, [0, 1]).take(make_events(1, player=ABUSER, record_time=time.time() + 1)).save()
    forget(store, SETTINGS, ["another"])
    assert totals(Worker(store, [0, 1]).engine)[ABUSER][:2] == (1, 4.99)
    assert len(list(Path(store.path).glob("*.erasures"))) == 1
    assert len(SnapshotStore(store.url, writable=False).erasures()) == 2


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_snapshot_from_a_worker_that_had_not_heard_does_not_bring_them_back(store, order):
    workers = [Worker(store, [partition]).take(EVENTS) for partition in order]
    store.add_erasures(Texts.of([ABUSER]).keys)
    workers[0].engine.forget(store.erasures())
    for worker in workers:
        worker.save()
    assert not mentions(Worker(store, [0, 1]).engine.state(), ABUSER)


@pytest.mark.parametrize("name", ["warming_up", "two_workers"])
def test_snapshots_of_the_first_format_and_damaged_ones_are_erased_too(name, tmp_path):
    store, player = format1_store(name, tmp_path), LOG.events.player[0]
    Path(store.path, "old.snapshot.damaged").write_text(player)
    Path(store.path, "torn.snapshot").write_text(player)
    assert forget(SnapshotStore(store.path, writable=False), Settings(), [player]) == {player}
    for path in Path(store.path).glob("*.snapshot*"):
        assert not mentions(loads(path.read_bytes()), player)
