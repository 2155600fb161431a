"""An immutable summary of the engine, which metrics and pages may read from any thread."""

from dataclasses import dataclass, field

from ..detection.status import ModelStatus
from ..events.currencies import Unit
from ..incidents.counts import IncidentCounts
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
    unsure_types: dict[str, int] = field(default_factory=dict)
    """Events by type, for up to twenty types whose role is in doubt, and then `(others)`."""
    unrated_currencies: tuple[str, ...] = ()
    """Real currencies in the stream that have no rate."""
    incidents: IncidentCounts = field(default_factory=IncidentCounts)

    @property
    def churn_rate(self) -> float | None:
        """Of the players seen within the last churn horizon, the share expected to churn."""
        leaving = [each.leaving_players for each in self.segments if each.leaving_players]
        return (
            sum(leaving) / sum(each.active_players for each in self.segments) if leaving else None
        )
