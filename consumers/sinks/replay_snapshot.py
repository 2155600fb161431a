"""The snapshot that a replay leaves, from which a daemon can go on."""

from dataclasses import replace

from stream_gmm.engine import Engine
from stream_gmm.events.overlap import Fingerprints
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.settings import Settings
from stream_gmm.snapshots import Lineage, SnapshotStore


class ReplaySnapshot:
    """A sink. It notes the newest events, so that a daemon does not count them again."""

    def __init__(self, directory: str, engine: Engine, settings: Settings, trial: bool) -> None:
        self._store = SnapshotStore(directory, writable=True)
        self._engine, self._settings, self._trial = engine, settings, trial
        self._fingerprints = Fingerprints(2 * settings.players.duplicate_window)
        engine.forget(self._store.erasures())

    def __call__(self, outcome: Outcome) -> None:
        for verdicts in outcome.verdicts:
            self._fingerprints.add(verdicts.events)

    def save(self) -> str:
        """Say what was saved."""
        self._engine.forget(self._store.erasures())
        lineage = Lineage.after(self._store.headers(), self._settings, topic=None)
        fingerprints = self._fingerprints.state()  # First, while there is memory to spare.
        snapshot = replace(lineage, trial=self._trial).capture(self._engine, offsets={})
        snapshot = replace(snapshot, fingerprints=fingerprints)
        self._store.save(snapshot, self._settings.snapshots.keep)
        note = ", as a trial that no daemon will start from" if self._trial else ""
        return f"Saved snapshot {snapshot.header.id} in {self._store.path}{note}"
