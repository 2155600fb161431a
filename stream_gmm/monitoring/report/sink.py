"""Collects the figures of the report from each batch."""

from copy import deepcopy

import numpy as np

from ...columns.arrays import Bools, Floats, Ints
from ...detection.status import DOLLAR_EDGES
from ...events.batch import Reject
from ...events.roles import Role
from ...settings import Settings
from ..backtest import Backtest
from ..column_buffer import ColumnBuffer
from ..outcome import Outcome
from ..status import Status
from ..tally import Tally
from .incidents import Incidents
from .page import Page
from .timeline import Timeline

_ALL_EDGES = np.concatenate([[-np.inf], DOLLAR_EDGES, [np.inf]])


class Report:
    """A sink whose memory is bounded. It only reads `backtest`, which must be a sink as well.

    A `live` page lists the latest incidents as well as the worst.
    """

    def __init__(
        self, settings: Settings, backtest: Backtest | None = None, *, live: bool = False
    ) -> None:
        self._settings, self._backtest, self._live = settings, backtest, live
        self._tally = Tally()
        self._timeline = Timeline(dated=bool(settings.events.time))
        self._incidents = Incidents(with_latest=live)
        self._flagged_dollars = np.zeros(len(Role))
        self._amounts = np.zeros(len(DOLLAR_EDGES) + 1, np.int64)
        self._first_rejects: dict[str, Reject] = {}
        self._buffer = ColumnBuffer(self._count)

    def __call__(self, outcome: Outcome) -> None:
        self._tally(outcome)
        for reject in outcome.decoded.rejects if outcome.decoded else ():
            self._first_rejects.setdefault(reject.reason, reject)
        self._incidents.add(outcome.incidents, outcome.verdicts)
        for verdicts in outcome.verdicts:
            events = verdicts.events
            self._buffer.add(
                events.time, events.dollars, events.role, verdicts.score, verdicts.flagged
            )

    def _count(
        self, times: Floats, dollars: Floats, roles: Ints, scores: Floats, flagged: Bools
    ) -> None:
        self._timeline.add(times, scores, flagged)
        np.add.at(self._flagged_dollars, roles[flagged], np.nan_to_num(np.abs(dollars[flagged])))
        # Sorting and looking up the edges is several times faster than looking up each amount.
        self._amounts += np.diff(np.sort(dollars).searchsorted(_ALL_EDGES))

    def freeze(self, status: Status) -> Page:
        """Copy the figures on the scoring thread, so that any other thread may render them."""
        self._buffer.flush()
        return Page(
            settings=self._settings,
            live=self._live,
            status=status,
            tally=deepcopy(self._tally),
            buckets=self._timeline.buckets(),
            amounts=self._amounts.copy(),
            incidents=self._incidents.listing(),
            flagged_dollars=self._flagged_dollars.copy(),
            first_rejects=dict(self._first_rejects),
            backtest=self._backtest.result() if self._backtest else None,
        )
