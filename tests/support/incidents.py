"""A small game, and the incident tracker run on it with no detector in between."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from stream_gmm import Settings
from stream_gmm.columns.texts import Texts
from stream_gmm.detection.verdicts import Verdicts
from stream_gmm.events.batch import EventBatch
from stream_gmm.events.durations import DAY
from stream_gmm.events.roles import Role
from stream_gmm.incidents.combining import Latest
from stream_gmm.incidents.tracker import IncidentTracker
from support.batches import START, make_events

USUAL_PRICE = 120.0
"""What the detector expected, wherever it flags a price."""


def gold(time, player, item="chest", amount=120, type="reward", role=Role.SOURCE, **columns):
    """Events at so many seconds from the start, in a currency with no rate."""
    events = make_events(
        len(time), time=START + np.asarray(time), player=player, item=item, amount=amount,
        type=type, role=role, currency="GOLD", **columns,
    )  # fmt: skip
    return replace(events, dollars=np.full(len(time), np.nan))


def play(days, a_day=1500, seed=0):
    """Chests of about 120, and swords, shields and bows at fixed prices, busiest in the evening."""
    rng, size = np.random.default_rng(seed), days * a_day
    time = rng.integers(0, days, size) * DAY + rng.normal(0.8, 0.2, size) % 1 * DAY
    player, item = rng.integers(0, 3 * a_day, size), rng.choice(4, size, p=(0.4, 0.3, 0.2, 0.1))
    amount = np.where(item, 500 * item, np.rint(120 * rng.lognormal(0, 0.2, size)))
    names = np.array(["chest", "sword", "shield", "bow"])[item]
    kinds, roles = np.where(item, "spend", "reward"), np.where(item, Role.SINK, Role.SOURCE)
    return merged(gold(time, player, names, amount, kinds, roles))


def finders(day, players=40, minutes=40, each=1, **columns):
    """So many players, one after another, with `each` events ten seconds apart."""
    player = np.repeat(np.arange(players), each)
    time = day * DAY + player * 60 * minutes / players + np.tile(np.arange(each), players) * 10
    return gold(time, [f"finder-{day}-{it}" for it in player], **columns)


def merged(*parts):
    events = EventBatch.join(parts)
    events = events.take(np.argsort(events.time, kind="stable"))
    return replace(events, row=np.arange(len(events)), offset=np.arange(len(events)))


def flagged(events, shared="", feature="amount"):
    """The same events, which `verdicts_on` will flag."""
    size = len(events)
    return replace(events, categorical=(Texts.of([feature] * size), Texts.of([shared] * size)))


def verdicts_on(events, p_value):
    features, shared = events.categorical
    flags = features.lengths > 0
    ids = events.offset[flags].astype(np.uint64) + np.uint64(1)
    p_values = np.where(flags, p_value / (1 + events.offset % 7), 0.5)
    alerts = [SimpleNamespace() for _ in ids]
    reasons = [
        SimpleNamespace(feature=feature, typical=USUAL_PRICE, text=f"alert {each}")
        for each, feature in zip(ids, features.take(flags), strict=True)
    ]
    return Verdicts(
        events=events, score=-np.log(p_values), p_value=p_values, flagged=flags,
        drifted=np.zeros_like(flags), alerts=alerts, incidents=ids, alert_ids=ids,
        shared=shared.keys[flags], features=list(features.take(flags)), main_reasons=reasons,
    )  # fmt: skip


class Run:
    """A tracker, with all that it has said."""

    def __init__(self, *batches, p_value=5e-6, **settings):
        self.settings, self.p_value = Settings(**settings), p_value
        self.tracker = IncidentTracker(self.settings)
        self.messages, self.alerts = [], []
        for batch in batches:
            self.feed(batch)

    def feed(self, events):
        if len(events):
            self.alerts += self.tracker.observe(verdicts_on(events, self.p_value)).alerts
        self.messages += self.tracker.changes()

    def incidents(self, kind=None):
        whole = final([*self.messages, *self.tracker.open()])
        return [each for each in whole if kind in (None, each.kind)]


def final(messages):
    latest = Latest()
    return sorted(latest.add(messages) + latest.rest(), key=lambda it: (str(it.start), it.summary))
