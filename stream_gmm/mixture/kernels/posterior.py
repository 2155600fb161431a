"""The parts of the E and M steps that are the same for every kind of covariance."""

from typing import NamedTuple

import numpy as np

from ...columns.arrays import Floats, Ints
from ...columns.compiled import compiled
from .elementary import exp, log
from .lanes import WIDTH, lanes, larger, total
from .tiles import Places, Tiles


class Scores(NamedTuple):
    log_likelihood: Floats
    """(rows,)"""
    responsibilities: Floats
    """(rows, components)"""


class Posterior(NamedTuple):
    """The result of an E step, still in tiles, as the M step wants it."""

    tiles: Tiles
    responsibilities: Floats
    """(tiles, components, WIDTH)"""
    evidence: Floats
    """(tiles, 1, WIDTH): log-likelihoods."""
    closeness: Floats
    """(tiles, 1, WIDTH): minus the squared Mahalanobis distance from the nearest component."""

    def log_likelihood(self) -> Floats:
        return self.tiles.scatter(self.evidence).ravel()

    def beyond(self, limit: float) -> tuple[Ints, Floats]:
        """The rows whose squared distance from all components passes a limit, and the distances."""
        places = np.flatnonzero(self.closeness < -limit)
        places = places[places % WIDTH < self.tiles.n_rows[places // WIDTH]]
        return self.tiles.rows.take(places).astype(np.int64), -self.closeness.take(places)

    def scores(self) -> Scores:
        return Scores(self.log_likelihood(), self.tiles.scatter(self.responsibilities).T)


@compiled
def apply_bayes(
    terms: Floats, constants: Floats, codes: Places, log_categories: Floats, evidence: Floats
) -> None:
    """Turn the Gaussians' log densities into responsibilities, in place."""
    term, log_likelihood = lanes(terms), lanes(evidence)
    for tile in range(len(terms)):
        for f in range(codes.shape[1]):
            for k in range(len(constants)):
                for t in range(codes.shape[2]):
                    terms[tile, k, t] += log_categories[k, f, codes[tile, f, t]]
        peak, mass = -1e300, 0.0
        for k in range(len(constants)):
            term[tile, k] = larger(term[tile, k] + constants[k], -1e300)
            peak = larger(peak, term[tile, k])
        for k in range(len(constants)):
            term[tile, k] = exp(term[tile, k] - peak)
            mass += term[tile, k]
        inverse = 1.0 / mass
        for k in range(len(constants)):
            term[tile, k] *= inverse
        log_likelihood[tile, 0] = peak + log(mass)


@compiled
def weigh_and_count(
    shares: Floats, weights: Floats, codes: Places, mass: Floats, counts: Floats
) -> None:
    """Multiply responsibilities by their rows' weights, in place, and add them up by code."""
    share, weight = lanes(shares), lanes(weights)
    for k in range(len(mass)):
        own = 0.0
        for tile in range(len(shares)):
            share[tile, k] *= weight[tile, 0]
            own += share[tile, k]
        mass[k] = total(own)
    for tile in range(len(shares)):
        for f in range(codes.shape[1]):
            for t in range(codes.shape[2]):
                code = codes[tile, f, t]
                for k in range(len(mass)):
                    counts[k, f, code] += shares[tile, k, t]
