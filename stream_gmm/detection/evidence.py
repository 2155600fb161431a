"""Shares out an event's unlikeliness among its features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..columns.arrays import Bools, Floats, Keys
from ..mixture import Observations
from .columns import Features
from .history import Past
from .model import Model
from .signals import SIGNALS
from .triage import Decisions

PATTERNS = ("recent_spend", "pace", "money_out", "turnaround", "earlier_events")
"""Causes that span events. They come after the amount, numeric fields, type and categories."""


class Scored(NamedTuple):
    """Consecutive events that one model judged."""

    model: Model
    features: Features
    past: Past
    decisions: Decisions
    score: Floats


@dataclass(frozen=True, eq=False)
class Evidence(Past):
    """What made flagged events unlikely."""

    score: Floats
    surprise: Floats
    by_fine: Bools
    labels: Keys
    parts: Floats
    """For each cause, in nats."""
    expected_size: Floats
    expected_numeric: Floats
    expected_labels: Keys


def gather_evidence(scored: Scored) -> Evidence:
    model, decisions, flagged = (
        scored.model,
        scored.decisions,
        np.flatnonzero(scored.decisions.flagged),
    )
    features, past = scored.features.take(flagged), scored.past.take(flagged)
    by_fine, alone = decisions.by_fine[flagged], past.facts["burst_length"] == 1
    whole, own = model.observations(features)
    nearest = model.fine.density.score(own).responsibilities.argmax(axis=1)
    expected = np.where(
        by_fine, model.fine.means[nearest].T, model.coarse.means.T[: len(own.numbers)]
    )
    chances = model.fine.categories[nearest].transpose(1, 0, 2)
    # The first code stands for all rare values, and has no name.
    commonest = np.take_along_axis(model.vocabulary.keys, chances[..., 1:].argmax(axis=2) + 1, 1)

    variances = model.fine.covariances.diagonal(axis1=1, axis2=2)[nearest].T
    chance = np.take_along_axis(chances, own.codes[..., None], axis=2)[..., 0]
    fine = np.concatenate(
        [
            np.nan_to_num((own.numbers - expected) ** 2 / variances / 2),
            np.log(chances.max(axis=2) / chance) * (own.codes >= 0),
            np.zeros((len(PATTERNS), len(by_fine))),
        ]
    )
    return Evidence(
        **vars(past),
        score=scored.score[flagged],
        surprise=decisions.surprise[flagged],
        by_fine=by_fine,
        labels=features.labels,
        parts=np.where(by_fine, fine, _coarse_parts(model, whole, features, alone)),
        expected_size=expected[0],
        expected_numeric=model.frame.restore(expected[1:]),
        expected_labels=commonest,
    )


def _coarse_parts(model: Model, whole: Observations, features: Features, alone: Bools) -> Floats:
    """Half the squared Mahalanobis distance is a sum with one term for each feature."""
    n_own = model.design.n_own
    offsets = np.nan_to_num(whole.numbers - model.coarse.means.T)
    precision = np.linalg.inv(model.coarse.covariances[0])
    # Not a matrix product, whose rounding depends on the number of events.
    pulls = sum(column[:, None] * offset for column, offset in zip(precision, offsets, strict=True))
    terms = np.maximum(offsets * pulls / 2, 0)

    causes = {name: np.zeros(len(alone)) for name in ("amount", "categories", *PATTERNS)}
    for signal, term, offset in zip(SIGNALS.values(), terms[n_own:], offsets[n_own:], strict=False):
        for name in (names := signal.causes.split()):
            causes[name] += term * (offset > 0) / len(names)
    terms[0] += causes["amount"] + causes["recent_spend"] * alone
    causes["recent_spend"] *= ~alone
    strange = (features.changed == 1) * model.norms.loyalty[:, None]
    categories = causes["categories"] * strange / (sum(strange) + 1e-300)
    no_type = np.zeros(len(alone))
    return np.vstack([terms[:n_own], no_type, categories, *(causes[name] for name in PATTERNS)])
