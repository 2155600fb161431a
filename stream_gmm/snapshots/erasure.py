"""Erases players from every snapshot that is kept."""

from collections.abc import Sequence

import numpy as np

from ..columns.texts import Texts
from ..engine import Engine
from ..settings import Settings
from .header import Header, Snapshot
from .lineage import described
from .recovery import with_room_for
from .store import SnapshotStore, UnusableError


def forget(store: SnapshotStore, settings: Settings, players: Sequence[str]) -> set[str]:
    """Erase these players, and give those of them who were in some snapshot.

    The request is saved first. So a snapshot is either in the list that follows, or its writer
    finds the request after writing it, and scrubs it.
    """
    store.add_erasures(Texts.of(players).keys)
    found = {each for header in store.headers() for each in scrub(store, header, settings, players)}
    store.remove_damaged()
    return found


def scrub(
    store: SnapshotStore, header: Header, settings: Settings, sought: Sequence[str] = ()
) -> set[str]:
    """Write the snapshot again with no erased player in it. Give those of `sought` that it held."""
    try:
        saved, own = store.load(header), header.own_settings(settings)
    except UnusableError:
        return set()
    ids, fingerprints = saved["engine"]["players"]["columns"]["id"], saved.get("fingerprints", {})
    found = set(sought).intersection(
        [*np.asarray(ids).tolist(), *saved["engine"]["warmup"].get("player", ())]
    )
    engine = Engine(with_room_for(len(ids), own))
    engine.restore(saved)
    del saved
    engine.forget(store.erasures())
    header = header.model_copy(update=described(engine, own) | {"players": header.players})
    store.write(Snapshot(header, engine.state(), fingerprints))
    return found
