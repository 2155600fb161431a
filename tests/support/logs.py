"""Records and logs for the tests of decoding."""

import json

import numpy as np

from stream_gmm.consumers.logs import read_logs
from stream_gmm.decoding import Records
from stream_gmm.events.batch import EventBatch
from stream_gmm.settings import Settings

EVENT = {"player_id": "p1", "timestamp": "2026-03-01T19:04:11.250Z", "amount": 4.99}
SECONDS = 1772391851.25


def line(**changes):
    return json.dumps(EVENT | changes).encode()


def records_of(values, keys=None, timestamps=None, partition=0, first_offset=0):
    size = len(values)
    return Records(
        values=values,
        keys=keys or [None] * size,
        timestamps=np.array(timestamps or [-1] * size, np.int64),
        partition=np.full(size, partition),
        offset=first_offset + np.arange(size),
    )


def read_all(*paths, label=None, **events):
    """All the events of these logs as one batch, and all their rejects."""
    batches = list(read_logs(paths, Settings(events=events), label))
    rejects = [reject for decoded in batches for reject in decoded.rejects]
    return EventBatch.join([decoded.events for decoded in batches]), rejects


def contents(events):
    """What each event says, in a form that compares exactly."""
    texts = events.event_id, events.player, events.type, events.currency, *events.categorical
    numbers = np.column_stack([events.time, events.amount, events.numeric])
    return list(zip(events.row.tolist(), *texts, map(repr, numbers.tolist()), strict=True))
