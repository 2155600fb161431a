"""The daemon's own metrics: of the brokers, the consumer group and the snapshots."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from prometheus_client.core import Metric

from .families import Distribution, counter, gauge


class WorkerState(StrEnum):
    CONNECTING = "connecting"
    JOINING = "joining the group"
    RESUMING = "loading snapshots"
    READING = "reading"
    STANDING_BY = "standing by"
    STOPPING = "stopping"


def _latency() -> Distribution:
    return Distribution(
        "latency_seconds",
        "From the Kafka timestamp of each batch's oldest record to its verdict.",
        (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600),
    )


@dataclass
class DaemonStatus:
    """The daemon assigns to these fields as things happen, and a scrape reads them."""

    state: WorkerState = WorkerState.CONNECTING
    not_ready: str = "starting"
    """Why the daemon is not ready, or empty. Anyone may read it, so it holds no secret."""
    lag: Mapping[int, int] = field(default_factory=dict)
    """By owned partition. Replace it whole, since a scrape may be reading it."""
    uncommitted: int = 0
    """How much of the lag a producer's open transaction holds back."""
    unusable_topics: Mapping[str, bool] = field(default_factory=dict)
    """For each topic that the worker can do without, whether it is failing. Replace it whole."""
    latency: Distribution = field(default_factory=_latency)
    last_snapshot: float = 0
    """When this process last saved one, in seconds since the epoch."""
    snapshot_failures: int = 0
    damaged_snapshots: int = 0
    history_gaps: int = 0
    kafka_errors: int = 0
    rebalances: int = 0
    unkeyed: bool = False

    def families(self) -> Iterator[Metric]:
        yield gauge(
            "consumer_lag_events",
            "Records not yet read, in each partition that this worker owns.",
            self.lag,
            "partition",
        )
        yield gauge(
            "open_transaction_events",
            "Records of the lag that cannot be read until a producer ends its transaction.",
            self.uncommitted,
        )
        yield gauge(
            "topic_unusable",
            "1 for each optional topic that is denied or down. Alerts go on without it.",
            self.unusable_topics,
            "topic",
        )
        yield self.latency.family()
        yield counter(
            "kafka_errors", "Failed attempts to reach Kafka, publish or commit.", self.kafka_errors
        )
        yield counter("rebalances", "Times that this worker took over partitions.", self.rebalances)
        yield gauge(
            "topic_unkeyed",
            "1 while the topic is not keyed by player, so that one worker must read it all.",
            self.unkeyed,
        )
        yield counter(
            "history_gaps",
            "Times that records needed to rebuild the state were gone from the topic.",
            self.history_gaps,
        )
        yield gauge(
            "last_snapshot_timestamp_seconds",
            "When this worker last saved a snapshot; 0 before its first.",
            self.last_snapshot,
        )
        yield counter(
            "snapshot_failures",
            "Failed attempts to write or read snapshots.",
            self.snapshot_failures,
        )
        yield counter(
            "damaged_snapshots", "Snapshots found damaged and set aside.", self.damaged_snapshots
        )
