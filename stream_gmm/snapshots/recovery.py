"""Builds an engine from the newest snapshots."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from os import PathLike
from typing import TypeAlias

import numpy as np

from ..columns.arrays import Keys, State
from ..engine import Engine
from ..errors import StreamGMMError
from ..features.players import placed_in
from ..migration.history import as_history
from ..settings import Settings
from .header import Header, features_of
from .lineage import Lineage, of_topic
from .store import SnapshotStore, UnusableError

_log = logging.getLogger(__name__)

Loader: TypeAlias = Callable[[Header], State]


def resume(
    store: SnapshotStore,
    settings: Settings,
    partitions: Collection[int],
    ignoring: Collection[str] = (),
) -> tuple[Engine, Lineage]:
    """A worker's engine for these partitions, each as of its newest sound snapshot.

    If the topic has no snapshots, it starts from a replay's or another topic's. It passes over
    the snapshots whose ids are in `ignoring`, and its own will outrank them.
    """
    topic, headers = settings.kafka.topic, store.headers()
    engine, lineage = Engine(settings), Lineage.after(headers, settings, topic)
    own = [
        each for each in of_topic(headers, topic, settings.kafka.group) if each.id not in ignoring
    ]
    others = [each for each in headers if each.topic != topic and not each.trial]
    lineage.sources = _gather(store.load, own, engine, partitions)
    source = next(iter(lineage.sources.values()), None) or _join(store, own, engine)
    if source and others and others[0].rank > max(each.rank for each in own):
        details = {"snapshot": others[0].id, "remedy": "to start from it, move the others away"}
        _log.warning("going on from this topic's snapshots, though there is a newer", extra=details)
    source = source or _import(store, others, settings, engine)
    if not engine.ready:
        source = _borrow_model(store, own, settings, engine) or source
    lineage.revision = source.revision if source else 0
    lineage.honour(store.last_revert(), engine)
    engine.forget(store.erasures())
    engine.table.counts_unplaced = 0 in partitions
    return engine, lineage


def _gather(
    load: Loader, headers: Sequence[Header], engine: Engine, partitions: Collection[int]
) -> dict[int, Header]:
    """Load each partition from the first snapshot that has it. The first of all sets the model."""
    sources: dict[int, Header] = {}
    for header in headers:
        if wanted := (header.offsets.keys() & partitions) - sources.keys():
            with suppress(UnusableError):
                (engine.absorb if sources else engine.restore)(load(header), wanted)
                sources |= dict.fromkeys(wanted, header)
    return sources


def _join(store: SnapshotStore, headers: Sequence[Header], engine: Engine) -> Header | None:
    """Take another worker's model, and its imported players who have not yet been placed."""
    for header in headers:
        with suppress(UnusableError):
            engine.restore(store.load(header), ())
            return header
    return None


def _borrow_model(
    store: SnapshotStore, headers: Sequence[Header], settings: Settings, engine: Engine
) -> Header | None:
    for header in headers:
        if header.warm and header.features == features_of(settings):
            with suppress(UnusableError):
                engine.adopt(store.load(header, "engine", "model"))
                _log.info("starting with a saved model", extra={"snapshot": header.id})
                return header
    return None


def _import(
    store: SnapshotStore, headers: Sequence[Header], settings: Settings, engine: Engine
) -> Header | None:
    if not (opened := _open_newest(store.load, headers, settings)):
        return None
    history, header, fingerprints = opened
    history.finish()
    state = history.state()
    del opened, history  # Or the players would be in memory twice.
    engine.restore(as_history(state, fingerprints))
    details = {"snapshot": header.id, "of": header.topic or "a replay", "players": engine.players}
    _log.info("starting from saved history", extra=details)
    return header


def _open_newest(
    load: Loader, headers: Sequence[Header], settings: Settings
) -> tuple[Engine, Header, State] | None:
    """The first sound one of these, joined with the rest of its group, under its own settings."""
    for header in headers:
        own = header.own_settings(settings)
        if header.topic is None:
            with suppress(UnusableError):
                saved, engine = load(header), Engine(own)
                engine.restore(saved)
                return engine, header, saved.get("fingerprints", {})
            continue
        group = of_topic(headers, header.topic, header.group)
        newest = {partition: each for each in reversed(group) for partition in each.offsets}
        # Twice their number leaves room for older snapshots, should one prove damaged.
        room = 2 * sum({each.id: each.players for each in newest.values()}.values())
        engine = Engine(with_room_for(room, own))
        if _gather(load, group, engine, newest.keys()):
            return engine, header, {}
    return None


def with_room_for(players: int, settings: Settings) -> Settings:
    room = {"max_players": max(players, settings.players.max_players)}
    return settings.model_copy(update={"players": settings.players.model_copy(update=room)})


def open_group(store: SnapshotStore, settings: Settings, *, for_export: bool = False) -> Engine:
    """One engine with the players of all workers or, if no worker has saved, of the last replay.

    One that is `for_export` opens sooner. It has segments and churn, but cannot judge events.
    """
    headers = store.headers()
    own = of_topic(headers, settings.kafka.topic, settings.kafka.group)
    others = sorted(
        (each for each in headers if each not in own),
        key=lambda each: not (each.topic and each.warm),
    )
    load = store.load_for_export if for_export else store.load
    if not (opened := _open_newest(load, own + others, settings)):
        raise StreamGMMError(
            f"there is no snapshot in {store.path}: `run` and `replay --snapshots` write them, "
            "and snapshots.directory says where to look"
        )
    opened[0].forget(store.erasures())
    return opened[0]


def open_engine(directory: str | PathLike[str], settings: Settings | None = None) -> Engine:
    """An engine with the model and all the players of the newest snapshots in a folder or at a URL.

    It has the settings that they were saved under, and takes the rest from `settings`.
    """
    return open_group(SnapshotStore(str(directory), writable=False), settings or Settings())


def open_snapshot(store: SnapshotStore, header: Header, settings: Settings) -> Engine:
    """Given a recording of the topic, it drops the records that the snapshot already reflects."""
    engine = Engine(settings)
    engine.restore(store.load(header))
    engine.overlap.skip(header.offsets, header.created.timestamp())
    engine.forget(store.erasures())
    return engine


def placed_elsewhere(store: SnapshotStore, own: Header) -> Keys:
    """The players whom the newest snapshots of the other partitions have seen on the topic."""
    group = of_topic(store.headers(), own.topic or "", own.group)
    newest = {p: each for each in reversed(group) for p in each.offsets if p not in own.offsets}
    placed = [np.zeros(0, np.uint64)]
    for header in {each.id: each for each in newest.values()}.values():
        with suppress(UnusableError):
            players = "engine", "players"
            parts = store.load_parts(header, (*players, "keys"), (*players, "columns", "presence"))
            placed.append(placed_in(*parts))
    return np.concatenate(placed)
