"""Collects every metric of one process."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import get_args

import numpy as np
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from ...decoding.reasons import RejectReason
from ...incidents.incident import Kind
from ...settings import Settings
from ..outcome import Outcome
from ..status import Status
from ..tally import Tally
from .daemon import DaemonStatus
from .engine import status_families
from .families import Distribution, counter, gauge
from .money import MoneySupply


class Metrics(Collector):
    """A sink. One thread feeds it, and any thread may scrape `registry`."""

    def __init__(
        self, settings: Settings, daemon: DaemonStatus | None, ready: Callable[[], bool]
    ) -> None:
        self._settings, self._daemon, self._ready = settings, daemon, ready
        self._started, self._last_event = time.time(), 0.0
        self._tally = Tally()
        self._status: Status | None = None
        self._evictions = self._partition_changes = self._drifted = 0
        self._opened: Counter[Kind] = Counter()
        self._major: Counter[Kind] = Counter()
        self._money = MoneySupply()
        self._batch_seconds = Distribution(
            "batch_duration_seconds",
            "How long the engine took over each batch of records.",
            (0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 10),
        )
        self._p_values = Distribution(
            "anomaly_p_value",
            "The p-values of flagged events: how extreme they were.",
            (1e-11, 1e-9, 1e-7, 1e-5, 1e-3),
        )
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def __call__(self, outcome: Outcome) -> None:
        self._tally(outcome)
        if outcome.decoded and len(outcome.decoded.events):
            self._last_event = time.time()
        if outcome.verdicts:
            self._batch_seconds.observe(outcome.seconds)
        for verdicts in outcome.verdicts:
            self._drifted += int(np.count_nonzero(verdicts.drifted))
            self._money.add(verdicts.events)
            if verdicts.alerts:
                for p_value in verdicts.p_value[verdicts.flagged].tolist():
                    self._p_values.observe(p_value)

    def show(self, status: Status | None, *, restored: bool = False) -> None:
        """Export this status from now on, and bring the sums of money up to date.

        The counts that a `restored` engine brought from its snapshot are not added to the counters.
        """
        self._money.flush()
        if status and self._status and not restored:
            self._evictions += status.evictions - self._status.evictions
            self._partition_changes += status.partition_changes - self._status.partition_changes
            now, before = status.incidents, self._status.incidents
            self._opened += now.opened - before.opened
            self._major += now.became_major - before.became_major
        self._status = status

    def collect(self) -> Iterator[Metric]:
        yield from self._record_families()
        yield from self._economy_families()
        yield from self._process_families()
        if status := self._status:
            yield from status_families(status)
        if self._daemon:
            yield from self._daemon.families()

    def _record_families(self) -> Iterator[Metric]:
        tally = self._tally
        yield counter("records", "Records read, whatever became of them.", tally.read)
        yield counter("events", "Events judged.", tally.judged)
        yield counter("anomalies", "Events flagged.", tally.flagged)
        yield self._p_values.family()
        yield counter("drifted_events", "Events judged while drift was above 0.5.", self._drifted)
        rejected = {reason: tally.rejected[reason] for reason in RejectReason}
        yield counter("rejected_events", "Records that could not be used.", rejected, "reason")
        yield counter("skipped_events", "Records that the filter left out.", tally.skipped)
        yield counter("duplicate_events", "Events dropped as repeats or erased.", tally.duplicates)
        yield counter("evicted_players", "Idle players forgotten to make room.", self._evictions)
        yield counter(
            "stray_events",
            "Events that came on another partition than their player's last.",
            self._partition_changes,
        )
        yield gauge(
            "last_event_timestamp_seconds",
            "When a usable event last arrived; 0 before the first.",
            self._last_event,
        )
        yield self._batch_seconds.family()

    def _economy_families(self) -> Iterator[Metric]:
        for name, meaning, counts in (
            ("incidents", "Incidents opened.", self._opened),
            ("major_incidents", "Incidents that have become major.", self._major),
        ):
            yield counter(name, meaning, {kind: counts[kind] for kind in get_args(Kind)}, "kind")
        yield self._money.family()

    def _process_families(self) -> Iterator[Metric]:
        yield gauge("ready", "1 when /-/ready succeeds, and otherwise 0.", self._ready())
        yield gauge("start_time_seconds", "When the counters began from zero.", self._started)
        # The alerting rules compare against these, and so follow the settings.
        yield gauge(
            "alert_rate_ratio",
            "The setting detection.alert_rate.",
            self._settings.detection.alert_rate,
        )
        if self._daemon:
            yield gauge(
                "snapshot_interval_seconds",
                "The setting snapshots.interval_seconds.",
                self._settings.snapshots.interval_seconds,
            )
