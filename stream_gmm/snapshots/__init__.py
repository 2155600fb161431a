"""The engine's state in a folder or an object store, with the offsets that it reflects."""

from .archive import dumps, loads
from .erasure import forget
from .folder import StorageError
from .header import Header, Snapshot
from .lineage import Lineage, of_topic
from .recovery import open_engine, open_group, open_snapshot, resume
from .store import SnapshotStore

__all__ = [
    "Header",
    "Lineage",
    "Snapshot",
    "SnapshotStore",
    "StorageError",
    "dumps",
    "forget",
    "loads",
    "of_topic",
    "open_engine",
    "open_group",
    "open_snapshot",
    "resume",
]
