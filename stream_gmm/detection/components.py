"""The fine mixture's components in the user's units, for metrics and pages."""

from math import erf, exp, sqrt

import numpy as np

from ..columns.arrays import Floats
from ..events.currencies import Unit
from ..settings.events import EventSettings
from .columns import NEGATIVE, SIGN_BITS, ZERO
from .model import Model
from .status import DOLLAR_EDGES, Component

_SIZE_EDGES = np.log(DOLLAR_EDGES[DOLLAR_EDGES > 0]).tolist()


def components(model: Model, settings: EventSettings, unit: Unit) -> tuple[Component, ...]:
    fine, signs = model.fine, model.vocabulary.keys[0] & SIGN_BITS
    numeric = model.frame.restore(fine.means.T[1:]).T
    found = []
    for k, (mean, covariance) in enumerate(zip(fine.means, fine.covariances, strict=True)):
        fields = zip(settings.numeric, numeric[k].tolist(), strict=True)
        means, shares = {name: value for name, value in fields if value == value}, None
        if settings.amount:
            negative, zero = (fine.categories[k, 0] @ (signs == each) for each in (NEGATIVE, ZERO))
            means["amount"] = exp(mean[0]) / unit.dollars * (-1 if negative > 0.5 else 1)
            shares = _dollar_shares(mean[0], sqrt(covariance[0, 0]), negative, zero)
        found.append(Component(int(fine.ids[k]), float(fine.weights[k]), means, shares))
    return tuple(found)


def _dollar_shares(mean: float, deviation: float, negative: float, zero: float) -> Floats:
    """A log-normal distribution on either side of zero."""
    below = [(1 + erf((edge - mean) / deviation / sqrt(2))) / 2 for edge in _SIZE_EDGES]
    side, middle = np.diff(below), zero + (1 - zero) * below[0]
    return np.concatenate([negative * side[::-1], [middle], (1 - negative - zero) * side])
