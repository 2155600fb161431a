"""A still picture of the engine, which metrics and pages may read from any thread."""

from dataclasses import dataclass

from ..detection.status import ModelStatus
from ..events.currencies import Unit
from ..segments.descriptions import Segment


@dataclass(frozen=True)
class Status:
    warmup_progress: float
    """From 0 to 1."""
    model: ModelStatus | None
    """None during the warm-up."""
    segments: tuple[Segment, ...]
    unit: Unit
    players: int
    evictions: int
    partition_changes: int
    """Events that came on another partition than their player's last."""
