"""Rows that no component comes near: a few are ignored, and many get a component of their own."""

import math

import numpy as np

from ..columns.arrays import Floats, Ints
from .kernels.posterior import Posterior
from .observations import Observations
from .seeding import enclosing
from .structure import Structure, cheapest_merge

FEW = 5
"""Fewer far rows than this in one block are taken for accidents."""

_ABSURD = 1000
"""In squared distance: how much further out than the rest a row must be, to go unlearned."""

_ABSENT = 0.25
"""What it costs to give up a component that the block lacks, in nats for each of its rows."""


def far_rows(posterior: Posterior, weights: Floats) -> tuple[Ints, Ints]:
    """The strays, and apart from them the few rows so far out that they would wreck a component."""
    n_features = posterior.tiles.values.shape[1]
    # Under 1 row in 8,000 of a Gaussian is further out than this (Laurent and Massart 2000).
    reach = n_features + 6 * math.sqrt(n_features) + 18
    far, distances = posterior.beyond(reach)
    far, distances = far[weights[far] > 0], distances[weights[far] > 0]
    absurd = distances > _ABSURD * (np.sort(distances)[-FEW] if len(far) >= FEW else reach)
    return far[~absurd], far[absurd]


def with_newborn(
    structure: Structure, rows: Observations, weights: Floats, outliers: Ints
) -> Structure:
    """Add a component around the strays, weighted as it would be in this block."""
    old = structure.density
    newborn = enclosing(rows.take(outliers), weights[outliers], old.options)
    share = weights[outliers].sum() / weights.sum()
    newborn = newborn.scaled(share * old.statistics.mass.sum() / newborn.mass.sum())
    return structure.extended(old.statistics.joined(newborn))


def within_limit(structure: Structure, present: Floats, rng: np.random.Generator) -> Structure:
    """Make room for a newborn. `present` is each component's share of the latest block."""
    if structure.spare >= 0:
        return structure
    merge, shares = cheapest_merge(structure, rng), structure.density.shares
    absent = (present < shares / 20) & structure.density.options.forgets
    costs = np.where(absent, _ABSENT * shares, np.inf)
    return structure.without(int(costs.argmin())) if costs.min() < merge.loss else merge.result
