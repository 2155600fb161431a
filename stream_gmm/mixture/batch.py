"""Batch EM: iterating to convergence, and keeping the best of several starts."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ..columns.arrays import Floats
from .density import Density
from .observations import Observations, spans
from .options import Options
from .seeding import centred, seed, units, weighted_choice
from .statistics import TINY, SufficientStatistics


class Effort(NamedTuple):
    n_init: int
    max_iter: int
    tol: float
    """EM has converged when an iteration gains less than this, in nats a row."""


class Fit(NamedTuple):
    density: Density
    history: list[float]
    """The mean log-likelihood at the start and after each iteration. It never falls."""
    n_iter: int
    converged: bool


def fit(
    rows: Observations,
    weights: Floats | None,
    options: Options,
    effort: Effort,
    rng: np.random.Generator,
    means: Floats | None = None,
) -> Fit:
    """With many rows, the starts compete on a sample, and only the best goes on to them all."""
    weights = rows.usable_weights(weights)
    if not weights.all():
        rows, weights = rows.take(weights > 0), weights[weights > 0]
    weights /= len(rows)  # As in a step of online EM, statistics are averages over rows.
    if means is not None:
        return iterate(seed(rows, weights, options, rng, means), rows, weights, effort)
    enough = max(8192, 8 * options.n_components * options.n_parameters(len(rows.numbers)))
    sample = _sample(rows, weights, enough, rng) if len(rows) > 2 * enough else (rows, weights)
    # Starts on a sample are cheap, so there are as many as cost about one on all rows.
    n_init = max(effort.n_init, min(len(rows) // len(sample[0]), 8))
    fits = (iterate(seed(*sample, options, rng), *sample, effort) for _ in range(n_init))
    best = max(fits, key=lambda candidate: candidate.history[-1])
    if sample[0] is rows:
        return best
    return iterate(Density(best.density.statistics, len(rows), options), rows, weights, effort)


def iterate(density: Density, rows: Observations, weights: Floats, effort: Effort) -> Fit:
    parts = [(rows.take(span), weights[span]) for span in spans(len(rows), len(rows.numbers))]
    history: list[float] = []
    previous = density
    while True:
        objective, statistics = _sweep(density, parts)
        history.append(objective / float(weights.sum()))
        gain = history[-1] - history[-2] if len(history) > 1 else np.inf
        n_iter = len(history) - 1
        if gain <= 0:  # At the maximum, rounding or the variance floor can outweigh a step.
            return Fit(previous, history[:-1], n_iter, True)
        if gain < effort.tol or n_iter == effort.max_iter:
            return Fit(density, history, n_iter, bool(gain < effort.tol))
        previous, density = density, density.of(statistics)


def _sweep(
    density: Density, parts: list[tuple[Observations, Floats]]
) -> tuple[float, SufficientStatistics]:
    """One pass over the rows, which gives their log-likelihood and their statistics."""
    objective, summaries = 0.0, []
    for rows, weights in parts:
        posterior = density.expect(rows)
        if density.options.hard:  # Hard EM maximises the likelihood of rows with their labels.
            posterior.evidence[:, 0] += np.log(posterior.responsibilities.max(axis=1))
        objective += float(posterior.log_likelihood() @ weights)
        summaries.append(density.summarise(rows, weights, posterior.responsibilities))
    return objective, reduce(SufficientStatistics.plus, summaries)


def _sample(
    rows: Observations, weights: Floats, size: int, rng: np.random.Generator
) -> tuple[Observations, Floats]:
    """A weighted sample that favours far rows, so that a small, distant cluster is in it.

    This is the lightweight coreset of Bachem, Lucic and Krause (2018).
    """
    points, _, variance = centred(rows, weights)
    distances = units(variance) ** -2 @ np.square(points, out=points)
    favour = 1 + distances / (np.average(distances, weights=weights) + TINY)
    picks = weighted_choice(weights * favour, size, rng)
    return rows.take(picks), (weights @ favour) / size / favour[picks]
