"""The choices that shape a mixture and its learning."""

import math
from dataclasses import dataclass

from ..columns.arrays import Floats


@dataclass(frozen=True, eq=False)
class Options:
    n_components: int = 1
    """The most components there may be. There are fewer if the data does not support them."""

    diagonal: bool = False
    """Features are independent within a component."""

    spherical: bool = False
    """A diagonal component has one variance for all features."""

    tied: bool = False
    """All components share one covariance."""

    hard: bool = False
    """Each row belongs wholly to its likeliest component, and components weigh the same."""

    variance_floor: float | Floats = 1e-6
    """Added to every variance, as a share of the feature's variance over the whole mixture."""

    min_variance: float | Floats = 1e-12
    """Also added to every variance, in the feature's own units, so that none is zero."""

    n_codes: int = 1
    """Categorical codes are below this: the size of the `Vocabulary`."""

    smoothing: float = 1.0
    """Pseudo-counts for each component and categorical feature, spread evenly over the codes."""

    decay: float = 0.6
    """The step size falls as `t ** -decay`, down to a floor that `half_life` sets."""

    half_life: float = 100_000
    """The weight of the past halves within this many rows."""

    adapt: bool = True
    """While learning online, components may be born, merge and retire."""

    @property
    def forgets(self) -> bool:
        return self.decay < 1 or self.half_life < math.inf

    def n_parameters(self, n_features: int) -> int:
        """How many one component has: its weight, its mean, and its covariance unless tied."""
        return 1 + n_features + (0 if self.tied else self.n_covariance_parameters(n_features))

    def n_covariance_parameters(self, n_features: int) -> int:
        if self.diagonal:
            return 1 if self.spherical else n_features
        return n_features * (n_features + 1) // 2
