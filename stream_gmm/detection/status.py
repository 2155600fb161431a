"""A still picture of the model."""

from dataclasses import dataclass

import numpy as np

from ..columns.arrays import Floats

_MAGNITUDES = 10.0 ** (np.arange(-20, 91) / 10)
DOLLAR_EDGES: Floats = np.concatenate([-_MAGNITUDES[::-1], _MAGNITUDES])
"""Bin edges for `EventBatch.dollars`: ten bins a decade on either side of one bin around zero."""


@dataclass(frozen=True, eq=False)
class Component:
    id: int
    weight: float
    means: dict[str, float]
    """By feature, in the user's units. Money is in `Status.unit`, under the name `amount`."""
    dollar_shares: Floats | None
    """Its probability in each bin of `DOLLAR_EDGES`; None where the stream has no amounts."""


@dataclass(frozen=True)
class ModelStatus:
    log_likelihood: float
    """Minus the mean score of recent events."""
    threshold: float
    """The score above which an event is flagged."""
    drift: float
    """From 0 to 1: near 0 while most players behave as the model expects."""
    components: tuple[Component, ...]
