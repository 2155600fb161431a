"""A purchase log whose players come back at known rates, and a segmentation to feed it to."""

from functools import cache

import numpy as np

from stream_gmm.events.batch import EventBatch
from stream_gmm.events.currencies import Unit
from stream_gmm.events.durations import DAY
from stream_gmm.events.rates import Rates
from stream_gmm.events.roles import Role, Roles
from stream_gmm.features.players import PlayerTable
from stream_gmm.segments import Segmentation
from stream_gmm.settings import Settings

from .batches import START, make_events

DOLLAR = Unit("USD", 1.0)


@cache
def purchases(players=600, days=150, partitions=1, seed=0):
    """Every third player is a whale, who buys each 3 days for 80; the rest, each 40 days for 5.

    They join evenly from 50 days before the log, and leave for good after 150 days on average.
    """
    rng = np.random.default_rng(seed)
    whale = np.arange(players) % 3 == 0
    joins, stays = rng.uniform(-50, days, players), rng.exponential(150, players)
    player = np.repeat(np.arange(players), 1 + rng.poisson(stays / np.where(whale, 3, 40)))
    day = joins[player] + stays[player] * rng.random(len(player))
    order = day.argsort()
    order = order[(day[order] >= 0) & (day[order] < days)]
    player = player[order]
    amount = np.where(whale[player], 80, 5) * rng.lognormal(0, 0.2, len(player))
    return make_events(
        player=player,
        time=START + day[order] * DAY,
        amount=amount.round(2),
        partition=player % partitions,
        role=Role.PAYMENT,
    )


def between(events, first_day, last_day):
    day = (events.time - START) / DAY
    return events.take((first_day <= day) & (day < last_day))


def inserted(events, place, **columns):
    extra = make_events(1, **columns) if np.ndim(columns["player"]) == 0 else make_events(**columns)
    return EventBatch.join([events.take(slice(place)), extra, events.take(slice(place, None))])


class Follower:
    """A segmentation with a player table of its own."""

    def __init__(self, *batches, capacity=50_000, **settings):
        self.table = PlayerTable(capacity)
        self.segments = Segmentation(Settings(**settings), self.table, Rates({}))
        self.feed(*batches)

    def feed(self, *batches):
        for batch in batches:
            for events, rows in self.table.admit(Roles({}).assign(batch)):
                self.segments.observe(events, rows)
        return self

    def outlook(self, *players):
        rows = self.segments.find(list(players)) if players else np.arange(len(self.segments))
        return self.segments.outlook(rows)

    def report(self, without=()):
        """By player: churn, segment and every summary."""
        seen = self.outlook()
        rows = np.column_stack([seen.churn, seen.memberships.argmax(axis=1), *seen.summaries])
        report = dict(zip(seen.ids.tolist(), rows.tolist(), strict=True))
        return {player: report[player] for player in sorted(report.keys() - set(without))}

    def saved(self):
        return self.segments.model(), self.segments.state(), self.table.state()

    def load(self, saved, partitions=None):
        model, state, players = saved
        self.segments.adopt(model)
        self.segments.restore(state)
        self.table.absorb(players, partitions)
        self.segments.absorb(state, partitions)
        return self
