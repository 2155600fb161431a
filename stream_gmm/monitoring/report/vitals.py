"""The health of a running process, which its status page shows first."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...events.durations import MINUTE
from .wording import count, duration, percent, words

_REJECTED_SHARE = 0.01
"""The share at which the Prometheus rule for rejects fires too."""
_SILENT_SECONDS = MINUTE
_ORDINARY_LAG = 1000
"""A lag below this, or below one second's records, is only the batch in flight."""


class Condition(NamedTuple):
    level: Literal["bad", "waiting", "good"]
    name: str
    cause: str


@dataclass(frozen=True)
class Recent:
    """What became of the records of the last few minutes in which there were any."""

    read: int = 0
    skipped: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    per_second: float = 0


@dataclass(frozen=True)
class Vitals:
    source: str
    """Where the events come from, in words."""
    trouble: str = ""
    """Why the process is not ready."""
    standing_by: bool = False
    warmup_progress: float = 1
    uptime: float = 0
    silence: float | None = None
    """Seconds since a record was read; None before the first."""
    last_event: float | None = None
    """The event time of the last event that was read."""
    lag: int | None = None
    """Records that wait on this worker's partitions; None where that is not known."""
    uncommitted: int = 0
    """How many of them a producer's open transaction holds back."""
    unusable_topics: tuple[str, ...] = ()
    recent: Recent = field(default_factory=Recent)

    def conditions(self) -> list[Condition]:
        """Every condition that applies, the most serious first."""
        healthy = Condition("good", "Healthy", f"Events from {self.source} are being judged.")
        return list(self._concerns()) or [healthy]

    def _concerns(self) -> Iterator[Condition]:
        if self.trouble:
            cause = f"{words(self.trouble)}. Its input is {self.source}. The log says more."
            yield Condition("bad", "Not ready", cause)
        elif self.standing_by:
            cause = f"Other workers hold every partition of {self.source}."
            yield Condition("waiting", "Standing by", f"{cause} This one takes over if one stops.")
        if self.standing_by:
            return
        yield from self._unjudged()
        for topic in self.unusable_topics:
            cause = f"Alerts go on, but the topic {topic} cannot be used. The log has the cause."
            yield Condition("waiting", "Going on without a topic", cause)
        silence = self.uptime if self.silence is None else self.silence
        if self.lag and self.lag > max(_ORDINARY_LAG, self.recent.per_second):
            cause = f"{count(self.lag)} records have not been read yet, so alerts are late."
            if self.uncommitted:
                cause += f" A producer's open transaction holds back {count(self.uncommitted)}."
            yield Condition("waiting", "Behind", cause)
        if self.silence is None or silence > _SILENT_SECONDS:
            cause = f"No record has been read from {self.source} for {duration(silence)}."
            yield Condition("waiting", "No input", cause)
        if self.warmup_progress < 1:
            cause = "Events are held until there are enough for a first model, and then judged."
            yield Condition("waiting", f"Warming up: {percent(self.warmup_progress)}", cause)

    def _unjudged(self) -> Iterator[Condition]:
        recent = self.recent
        wanted, rejected = recent.read - recent.skipped, recent.rejected.total()
        if rejected > _REJECTED_SHARE * wanted:
            [(reason, _)] = recent.rejected.most_common(1)
            cause = f"{percent(rejected / wanted)} of recent records could not be judged."
            cause += f" The commonest cause: {words(reason).lower()}."
            yield Condition("bad", "Rejecting records", cause)
        if recent.read and not wanted:
            cause = f"None of the last {count(recent.read)} records passed the filter events.only."
            yield Condition("waiting", "Skipping every record", cause)
