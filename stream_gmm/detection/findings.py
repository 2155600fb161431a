"""All that is found out about a run of consecutive events, which their alerts are made from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Bools, Floats, Rows
from ..events.batch import EventBatch
from ..features.records import FACTS
from ..mixture.univariate import COMPONENTS
from .calibration import Bins
from .further import Further


class Findings(NamedTuple):
    """The arrays that `judge` fills in, with a row for each event."""

    signals: Floats
    """(events, signals). Some are filled in beforehand, and the rest are NaN."""
    cleared: NDArray[np.float32]
    """Like those, or empty: the level up to which feedback has called each signal honest."""
    risks: Rows
    """Each event's `GREATEST` risk, or empty: what confirmed abuse adds to its score."""
    surprises: NDArray[np.float32]
    """(events, signals), weighted."""
    scores: Floats
    p_values: Floats
    flagged: Bools
    drifted: Bools
    facts: Rows
    expected: NDArray[np.float32]
    """(events, 3, components), for flagged events alone: masses, log medians and deviations."""
    samples: Rows
    """Each event's `SAMPLE`."""
    bins: Bins

    @classmethod
    def blank(
        cls, signals: Floats, cleared: NDArray[np.float32], risks: Rows, samples: Rows, bins: Bins
    ) -> "Findings":
        size = len(signals)
        return cls(
            signals,
            cleared,
            risks,
            np.empty(signals.shape, np.float32),
            np.empty(size),
            np.empty(size),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
            np.empty(size, FACTS),
            np.empty((size, 3, COMPONENTS), np.float32),
            samples,
            bins,
        )


class Scored(NamedTuple):
    batch: EventBatch
    events: Rows
    findings: Findings
    novelty: Rows
    degrees: Rows
    """These two are (events, fields)."""
    further: Further | None
