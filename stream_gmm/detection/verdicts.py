"""What the engine says of events."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..columns.arrays import Bools, Floats, Keys
from ..events.batch import EventBatch
from .alerts import Alert, Reason


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One verdict for each of `events`, in stream order."""

    events: EventBatch
    score: Floats
    """The signals' surprises combined, in nats: higher is more anomalous."""
    p_value: Floats
    """The share of ordinary events expected to score at least as high."""
    flagged: Bools
    drifted: Bools
    """Whether drift was above a half when the event was judged."""
    alerts: Sequence[Alert]
    """One for each flagged event, in order. Each is built when it is read."""
    incidents: Keys
    """For each alert, its `incident_id` as a number."""
    alert_ids: Keys
    shared: Keys
    """For each alert, the key of the value that its account shares with a ring, or 0."""
    features: Sequence[str]
    """For each alert, the feature of its main signal."""
    main_reasons: Sequence[Reason] = ()
    """For each alert, its first reason, which costs far less to build than the whole alert."""

    def __len__(self) -> int:
        return len(self.events)

    def take(self, chosen: Bools) -> "Verdicts":
        kept = chosen[self.flagged]
        alerts = [self.alerts[place] for place in np.flatnonzero(kept).tolist()]
        return Verdicts(
            self.events.take(chosen),
            self.score[chosen],
            self.p_value[chosen],
            self.flagged[chosen],
            self.drifted[chosen],
            alerts,
            self.incidents[kept],
            self.alert_ids[kept],
            self.shared[kept],
            list(compress(self.features, kept)),
            [alert.reasons[0] for alert in alerts],
        )
