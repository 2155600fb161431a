"""Which snapshots a worker may go on from, and the names and ranks of those that follow."""

import logging
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from ..columns.arrays import State
from ..engine import Engine
from ..migration import settings_to_save
from ..settings import Settings
from .archive import FORMAT_VERSION
from .header import Header, Snapshot, features_of

_log = logging.getLogger(__name__)

_ROLLING_UPGRADE = timedelta(days=1)


def of_topic(headers: Sequence[Header], topic: str, group: str | None) -> list[Header]:
    """The snapshots that hold offsets of this topic, the best to go on from first.

    The group's own come before those of the group that it replaces. A worker of an earlier release
    cannot read today's snapshots, so what it saves beside them may lack history and comes last,
    unless it went on so long that the upgrade must have been undone. Imported history replaces the
    snapshots of a warm-up that never ended.
    """
    imported = max((each.rank for each in headers if not (each.topic or each.trial)), default=(0,))
    own = [each for each in headers if each.topic == topic and (each.warm or each.rank > imported)]
    upgraded = max((each.created for each in own if each.format == FORMAT_VERSION), default=None)

    def is_superseded(header: Header) -> bool:
        is_older = header.format < FORMAT_VERSION
        return bool(is_older and upgraded and header.created < upgraded + _ROLLING_UPGRADE)

    return sorted(own, key=lambda each: (each.group != group, is_superseded(each)))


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
    trial: bool = False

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
        """Take a copy of the engine's state. Any thread may then save it."""
        self.sequence += 1
        now = datetime.now(UTC)
        header = Header(
            id=f"{now:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}",
            created=now,
            topic=self.topic,
            group=self.topic and self.settings.kafka.group,
            trial=self.trial,
            offsets=dict(offsets),
            marks=dict(marks or {}),
            keyed_for=keyed_for,
            generation=self.generation,
            sequence=self.sequence,
            revision=self.revision,
            **described(engine, self.settings),
        )
        return Snapshot(header, engine.state())

    def honour(self, revert: State | None, engine: Engine) -> None:
        """Take up the model of `SnapshotStore.last_revert()`, unless that was done before."""
        if revert is None or revert["revision"] <= self.revision:
            return
        self.revision, details = revert["revision"], {"snapshot": revert["source"]}
        if revert["features"] == features_of(self.settings):
            engine.adopt(revert["model"])
            _log.warning("reverted the model", extra=details)
        else:
            _log.warning("passing over a revert to a model of other fields", extra=details)


def described(engine: Engine, settings: Settings) -> State:
    """What a header says of the engine."""
    return {
        "format": FORMAT_VERSION,
        "erased_until": engine.erasures.latest,
        "features": features_of(settings),
        "settings": settings_to_save(settings),
        "players": engine.players,
        "warm": engine.ready,
    }
