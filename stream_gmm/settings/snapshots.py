from pydantic import Field

from .section import Section


class SnapshotSettings(Section):
    """Where and how often the state is saved."""

    directory: str = "snapshots"
    """A folder, or an object store's URL such as s3://bucket/prefix. Workers should share it."""
    interval_seconds: float = Field(60, gt=0)
    """How often to save. A snapshot of over 30 MB waits longer in proportion, up to 15 times as
    long, or until a million events have come. After a crash, those events are read again."""
    keep: int = Field(16, ge=3, le=1000)
    """How many to keep, thinned with age over 30 days. Each partition's newest two always stay."""
