"""Gathers what the page shows, as the stream goes by."""

from copy import deepcopy

import numpy as np

from ...detection.status import DOLLAR_EDGES
from ...events.batch import Reject
from ...events.roles import Role
from ...settings import Settings
from ..backtest import Backtest
from ..outcome import Outcome
from ..status import Status
from ..tally import Tally
from .incidents import Incidents
from .page import Page
from .timeline import Timeline

_ALL_EDGES = np.concatenate([[-np.inf], DOLLAR_EDGES, [np.inf]])


class Report:
    """A sink of bounded size. The `backtest` is only read: make it a sink too.

    A `live` page lists the latest incidents as well as the costliest.
    """

    def __init__(
        self, settings: Settings, backtest: Backtest | None = None, *, live: bool = False
    ) -> None:
        self._settings, self._backtest, self._live = settings, backtest, live
        self._tally = Tally()
        self._timeline = Timeline(dated=bool(settings.events.time))
        self._incidents = Incidents()
        self._flagged_dollars = np.zeros(len(Role))
        self._amounts = np.zeros(len(DOLLAR_EDGES) + 1, np.int64)
        self._first_rejects: dict[str, Reject] = {}

    def __call__(self, outcome: Outcome) -> None:
        self._tally(outcome)
        for reject in outcome.decoded.rejects if outcome.decoded else ():
            self._first_rejects.setdefault(reject.reason, reject)
        self._incidents.add(outcome.incidents, outcome.verdicts)
        for verdicts in outcome.verdicts:
            self._timeline.add(verdicts)
            if len(verdicts.alerts):
                events, flagged = verdicts.events, verdicts.flagged
                dollars = np.nan_to_num(np.abs(events.dollars[flagged]))
                np.add.at(self._flagged_dollars, events.role[flagged], dollars)
            # Sorting and looking up the edges is several times faster than looking up each amount.
            below = np.sort(verdicts.events.dollars).searchsorted(_ALL_EDGES)
            self._amounts += below[1:] - below[:-1]

    def freeze(self, status: Status) -> Page:
        """A cheap copy, taken on the scoring thread, that any other thread may draw."""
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
