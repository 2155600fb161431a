"""Decides when to add, split, merge or retire components during online EM.

A review tries splits and merges. It costs about as much as ten steps, so most steps have none.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..columns.arrays import Floats
from . import births
from .density import Density
from .observations import Observations
from .splitting import mean_and_error, with_split
from .structure import Structure, pruned

Step = Callable[[Density, Observations, Floats, Floats], Density]

_LONGEST_PAUSE = 64

_FALL = 6
"""A fall in likelihood of this many standard errors brings the next review forward."""


@dataclass
class Adaptation:
    pause: int = 1
    """Steps between reviews. It grows whenever one changes nothing."""
    waited: int = 0
    """Steps since the last review."""
    best: float = -1e300
    """The best mean log-likelihood of a block since the last review."""
    outliers: float = 0.0
    """The share of the last block that was far from every component."""
    hesitated: bool = False
    """Whether the last block's outliers were left out, to see if the next block has them too."""

    def learn(
        self,
        structure: Structure,
        rows: Observations,
        weights: Floats,
        step: Step,
        rng: np.random.Generator,
    ) -> Structure:
        """Take the step, with a birth before it or a review after it if either is due."""
        posterior = structure.density.expect(rows)
        outliers, extreme = births.far_rows(posterior, weights)
        weights[extreme] = 0
        surge = len(outliers) > 2 * self.outliers * len(rows) + 2 * births.MIN_OUTLIERS
        # With no room for a new component, wait one block. That shows whether the outliers persist,
        # and which component has lost its rows.
        self.hesitated = (
            surge and not (self.hesitated or structure.spare) and structure.density.options.forgets
        )
        if self.hesitated:
            weights[outliers] = 0
        else:
            self.outliers = len(outliers) / len(rows)
        if not weights.any():
            return structure
        if surge and not self.hesitated:
            structure = births.with_newborn(structure, rows, weights, outliers)
            shares = structure.density.expect(rows).responsibilities
            present = shares.sum(axis=(0, 2)) / shares.sum()
            structure = structure._replace(density=step(structure.density, rows, weights, shares))
            self.pause = 1
            return births.within_limit(structure, present, rng)
        density = step(structure.density, rows, weights, posterior.responsibilities)
        structure = structure._replace(density=density)
        if self._review_is_due(posterior.log_likelihood(), weights):
            structure = with_split(pruned(structure, rows, weights, rng), rows, weights, rng)
            changed = structure.density is not density
            self.pause = 1 if changed else min(4 * self.pause, _LONGEST_PAUSE)
        return structure

    def _review_is_due(self, log_likelihood: Floats, weights: Floats) -> bool:
        mean, error = mean_and_error(np.maximum(log_likelihood, -1e100), weights)
        if mean < self.best - _FALL * error:
            self.pause = 1
        due = self.waited + 1 >= self.pause
        self.waited, self.best = (0, mean) if due else (self.waited + 1, max(self.best, mean))
        return due
