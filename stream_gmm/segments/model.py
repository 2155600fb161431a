"""The mixture over players' summaries. Its components are the segments."""

import zlib

import numpy as np

from ..columns.arrays import Floats, Ints, State
from ..mixture import Mixture, Observations, Options
from .summaries import Summaries

SEGMENTS = 8

# Many players share a value exactly: one purchase, nothing spent of late. Free covariances would
# go to fitting such spikes; round components with a floor give kinds that a person can tell apart.
_OPTIONS = Options(
    SEGMENTS, diagonal=True, spherical=True, min_variance=0.1, half_life=1, adapt=False
)
_STEPS = 2
_MARGIN = 0.25
"""In nats a player: by how much a fresh fit must win."""
_ENOUGH = 500
"""A fit to fewer players never displaces a fit to more."""


class SegmentModel:
    """Ids run from 0 to `SEGMENTS - 1`, and each stays with its players."""

    def __init__(self, horizon_days: float) -> None:
        self._horizon_days = horizon_days
        self._mixture: Mixture | None = None
        self._founders = 0
        self._seal = 0

    @property
    def known(self) -> bool:
        return self._mixture is not None

    def memberships(self, players: Summaries) -> Floats:
        """(players, SEGMENTS). Each row sums to 1 once the segments are known."""
        memberships = np.zeros((SEGMENTS, len(players.tenure)))
        if self._mixture:
            scores = self._mixture.score(self._observations(players))
            memberships[self._mixture.ids] = scores.responsibilities.T
        return memberships.T

    def learn(self, players: Summaries, weights: Floats, challenge: bool) -> None:
        """Take EM steps on a sample of all players.

        EM alone would keep the divisions of the stream's first day, when everyone was new. So a
        `challenge` fits the sample afresh too, and that fit takes over if it is clearly better.
        """
        rows, weights = self._observations(players), weights / weights.mean()
        if self._mixture:
            for _ in range(_STEPS):
                self._mixture.learn(rows, weights)
            if not challenge or len(rows) < min(self._founders, _ENOUGH):
                return
        fresh = Mixture.start(rows, _OPTIONS, weights, n_init=1, max_iter=10, tol=0.01)
        if self._mixture:
            old, new = self._mixture.score(rows), fresh.score(rows)
            if weights @ (new.log_likelihood - old.log_likelihood) < _MARGIN * len(rows):
                return
            overlap = np.zeros((len(fresh.ids), SEGMENTS))
            overlap[:, self._mixture.ids] = new.responsibilities.T * weights @ old.responsibilities
            fresh.ids = _inherit(overlap)
        self._mixture, self._founders = fresh, len(rows)
        self._seal = zlib.crc32(rows.numbers.tobytes())

    def _observations(self, players: Summaries) -> Observations:
        """Logarithms, weighted so that a step of 1 means about as much in each."""
        quarter = self._horizon_days / 4
        columns = (
            0.4 * np.log1p(players.recent_spend),
            np.log1p(players.daily_spend),
            1.5 * np.log1p(players.active_days),
            2 * np.log1p(players.frequency(self._horizon_days)),
            1.5 * np.log1p(players.recency / quarter),
            np.log1p(players.tenure / quarter),
        )
        return Observations.of(np.array(columns).T)

    def model(self) -> State:
        mixture = self._mixture and self._mixture.state()
        return {"mixture": mixture, "founders": self._founders, "seal": self._seal}

    def adopt(self, model: State) -> None:
        self._mixture = model["mixture"] and Mixture.from_state(model["mixture"], _OPTIONS)
        self._founders, self._seal = model["founders"], model["seal"]

    def merge(self, model: State, share: float) -> None:
        """Mixtures that began apart number their segments differently, so only one can stay."""
        if self._mixture and model["seal"] == self._seal:
            self._mixture.merge(model["mixture"], share)
        elif self._founders < min(model["founders"], _ENOUGH):
            self.adopt(model)


def _inherit(overlap: Floats) -> Ints:
    """Give each new segment (a row) the id (a column) with which it shares most players.

    >>> _inherit(np.array([[5.0, 0, 1], [9, 2, 0]]))
    array([2, 0])
    """
    ids = np.zeros(len(overlap), np.int64)
    for _ in ids:
        new, old = divmod(overlap.argmax(), overlap.shape[1])
        ids[new], overlap[new], overlap[:, old] = old, -1, -1
    return ids
