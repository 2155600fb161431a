"""The mixture over players' summaries. Its components are the segments."""

import zlib

import numpy as np

from ..columns.arrays import Floats, Ints, State
from ..mixture import Mixture, Observations, Options
from .summaries import Summaries

SEGMENTS = 8

# Many players share a value exactly: one purchase, nothing spent of late. Free covariances would
# go to fitting such spikes. Spherical components with a floor give segments that differ visibly.
_OPTIONS = Options(
    SEGMENTS, diagonal=True, spherical=True, min_variance=0.1, half_life=1, adapt=False
)
_STEPS = 2
_MARGIN = 0.25
"""The gain in log-likelihood, for each player, at which a new fit replaces the old."""
_ENOUGH = 500
"""A fit to fewer players never displaces a fit to more."""


class SegmentModel:
    """Ids run from 0 to `SEGMENTS - 1`, and each stays with its players."""

    def __init__(self, horizon_days: float) -> None:
        self._horizon_days = horizon_days
        self._mixture: Mixture | None = None
        self._fit_size = self._fit_id = 0
        """The number of players in the last fit from scratch, and a checksum that names it."""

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

    def learn(self, players: Summaries, weights: Floats, refit: bool) -> None:
        """Take EM steps on a sample of all players.

        EM alone would keep the divisions of the stream's first day, when everyone was new. So a
        `refit` fits the sample from scratch too, and that fit takes over if it is clearly better.
        """
        rows, weights = self._observations(players), weights / weights.mean()
        if self._mixture:
            for _ in range(_STEPS):
                self._mixture.learn(rows, weights)
            if not refit or len(rows) < min(self._fit_size, _ENOUGH):
                return
        fresh = Mixture.start(rows, _OPTIONS, weights, n_init=1, max_iter=10, tol=0.01)
        if self._mixture:
            old, new = self._mixture.score(rows), fresh.score(rows)
            if weights @ (new.log_likelihood - old.log_likelihood) < _MARGIN * len(rows):
                return
            overlap = np.zeros((len(fresh.ids), SEGMENTS))
            overlap[:, self._mixture.ids] = new.responsibilities.T * weights @ old.responsibilities
            fresh.ids = _inherit(overlap)
        self._mixture, self._fit_size = fresh, len(rows)
        self._fit_id = zlib.crc32(rows.numbers.tobytes())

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
        return {"mixture": mixture, "fit_size": self._fit_size, "fit_id": self._fit_id}

    def adopt(self, model: State) -> None:
        self._mixture = model["mixture"] and Mixture.from_state(model["mixture"], _OPTIONS)
        self._fit_size, self._fit_id = model["fit_size"], model["fit_id"]

    def merge(self, model: State, share: float) -> None:
        """Mixtures from different fits number their segments differently, so only one can stay."""
        if self._mixture and model["fit_id"] == self._fit_id:
            self._mixture.merge(model["mixture"], share)
        elif self._fit_size < min(model["fit_size"], _ENOUGH):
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
