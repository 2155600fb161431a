"""Builds an engine from the newest snapshots, and names the snapshots that follow."""

import logging
import secrets
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..columns.arrays import State
from ..engine import Engine
from ..errors import StreamGMMError
from ..settings import Settings
from .header import Header, Snapshot, features_of
from .store import SnapshotStore, UnusableError

_log = logging.getLogger(__name__)


@dataclass
class Lineage:
    """Where one engine's state came from, and the rank of its next snapshot."""

    settings: Settings
    topic: str | None
    generation: int
    revision: int = 0
    sources: dict[int, Header] = field(default_factory=dict)
    """The snapshot that each partition was resumed from, if it had one."""
    sequence: int = 0

    @classmethod
    def after(cls, headers: Sequence[Header], settings: Settings, topic: str | None) -> "Lineage":
        return cls(settings, topic, 1 + max((each.generation for each in headers), default=0))

    def capture(
        self,
        engine: Engine,
        offsets: Mapping[int, int],
        marks: Mapping[int, str] | None = None,
        keyed_for: int | None = None,
    ) -> Snapshot:
        """Copy the engine's state. Any thread may then save it."""
        self.sequence += 1
        now = datetime.now(UTC)
        header = Header(
            id=f"{now:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}",
            created=now,
            topic=self.topic,
            group=self.topic and self.settings.kafka.group,
            offsets=dict(offsets),
            marks=dict(marks or {}),
            keyed_for=keyed_for,
            generation=self.generation,
            sequence=self.sequence,
            revision=self.revision,
            features=features_of(self.settings),
            players=engine.players,
            warm=engine.ready,
        )
        return Snapshot(header, engine.state())

    def honour(self, revert: State | None, engine: Engine) -> bool:
        """Take up the model of `SnapshotStore.last_revert()`, unless that was done before."""
        if revert is None or revert["revision"] <= self.revision:
            return False
        engine.adopt(revert["model"])
        self.revision = revert["revision"]
        _log.warning("reverted the model", extra={"snapshot": revert["source"]})
        return True


def resume(
    store: SnapshotStore,
    settings: Settings,
    partitions: Collection[int],
    ignoring: Collection[str] = (),
) -> tuple[Engine, Lineage]:
    """A worker's engine for these partitions, each as of its newest sound snapshot.

    If those give it no model, it borrows one from another worker or from a replay. It passes
    over the snapshots whose ids are in `ignoring`, and its own will outrank them.
    """
    headers = store.headers()
    for header in headers:
        header.check_topic(settings)
    engine, lineage = Engine(settings), Lineage.after(headers, settings, settings.kafka.topic)
    headers = [each for each in headers if each.id not in ignoring]
    lineage.sources = _gather(store, headers, settings, engine, partitions)
    own = next(iter(lineage.sources.values()), None)
    if own and own.warm:
        lineage.revision = own.revision
    else:
        for header in (each for each in headers if each.warm):
            header.check_features(settings)
            with suppress(UnusableError):
                engine.adopt(store.load(header, "model"))
                lineage.revision = header.revision
                _log.info("starting with a saved model", extra={"snapshot": header.id})
                break
    lineage.honour(store.last_revert(), engine)
    return engine, lineage


def open_group(store: SnapshotStore, settings: Settings) -> Engine:
    """One engine with the players of all workers or, if no worker has saved, of the last replay."""
    headers = store.headers()
    partitions = {partition for header in headers for partition in header.offsets}
    if partitions:
        newest = {p: each for each in reversed(headers) for p in each.offsets}
        # Twice their number leaves room for older snapshots, should one prove damaged.
        room = 2 * sum({each.id: each.players + 1 for each in newest.values()}.values())
        players = settings.players.model_copy(update={"max_players": room})
        engine = Engine(settings.model_copy(update={"players": players}))
        if _gather(store, headers, settings, engine, partitions):
            return engine
    for header in (each for each in headers if each.topic is None):
        with suppress(UnusableError):
            return open_snapshot(store, header, settings)
    raise StreamGMMError(
        f"there is no snapshot in {store.path}: `run` and `replay --snapshots` write them, "
        "and snapshots.directory says where to look"
    )


def open_snapshot(store: SnapshotStore, header: Header, settings: Settings) -> Engine:
    header.check_features(settings)
    engine = Engine(settings)
    engine.restore(store.load(header))
    return engine


def _gather(
    store: SnapshotStore,
    headers: Sequence[Header],
    settings: Settings,
    engine: Engine,
    partitions: Collection[int],
) -> dict[int, Header]:
    """Load each partition from the newest snapshot that has it. The first sets the model."""
    sources: dict[int, Header] = {}
    for header in headers:
        wanted = (header.offsets.keys() & partitions) - sources.keys()
        if wanted:
            header.check_features(settings)
            with suppress(UnusableError):
                (engine.absorb if sources else engine.restore)(store.load(header), wanted)
                sources |= dict.fromkeys(wanted, header)
    return sources
