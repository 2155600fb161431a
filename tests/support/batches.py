"""Events for tests, and verdicts in a form that can be compared."""

from itertools import pairwise

import numpy as np

from stream_gmm.columns.texts import Texts
from stream_gmm.events.batch import EventBatch

START = 1_772_323_200.0  # 2026-03-01T00:00:00Z


def make_events(size=None, *, first_row=0, numeric=None, categorical=None, **columns):
    """A batch from columns, each a sequence or one value for all events.

    Left out, the players are all different, and come a second apart to spend 4.99.
    `categorical`, `links` and `carry` are lists of columns, by default absent ones as in the
    default settings.
    """
    if size is None:
        plain = [v for name, v in columns.items() if name not in ("links", "carry")]
        given = [*plain, numeric, *(categorical or [])]
        size = next(len(column) for column in given if np.ndim(column))
    rows = first_row + np.arange(size)

    def numbers(name, default, dtype=np.float64):
        return np.broadcast_to(np.asarray(columns.pop(name, default), dtype), size).copy()

    def texts(column):
        return Texts.of([column] * size if isinstance(column, str) else list(map(str, column)))

    amount = numbers("amount", 4.99)
    events = EventBatch(
        row=rows,
        partition=numbers("partition", 0, np.int64),
        offset=numbers("offset", rows, np.int64),
        event_id=texts(columns.pop("event_id", "")),
        player=texts(columns.pop("player", [f"p{row}" for row in rows])),
        time=numbers("time", START + rows),
        type=texts(columns.pop("type", "")),
        currency=texts(columns.pop("currency", "")),
        amount=amount,
        dollars=amount,
        numeric=np.empty((size, 0)) if numeric is None else np.array(numeric, float, order="C"),
        categorical=tuple(map(texts, ["", ""] if categorical is None else categorical)),
        item=texts(columns.pop("item", "")),
        quantity=numbers("quantity", np.nan),
        counterparty=texts(columns.pop("counterparty", "")),
        links=tuple(map(texts, columns.pop("links", ["", ""]))),
        carry=tuple(map(texts, columns.pop("carry", []))),
        record_time=numbers("record_time", np.nan),
        role=numbers("role", 0, np.int64),
    )
    assert not columns, f"no such columns: {list(columns)}"
    return events


def cut(events, edges):
    """The events in batches that start at these positions."""
    edges = [0, *sorted(edges), len(events)]
    return [events.take(slice(*span)) for span in pairwise(edges)]


def judge(engine, batches):
    """Every verdict of a whole log."""
    return [each for batch in batches for each in engine.process(batch)] + engine.finish()


def column(verdicts, name):
    """One column, such as "score" or "flagged", of a list of verdicts."""
    return np.concatenate([getattr(each, name) for each in verdicts])


def alerts(verdicts):
    return [alert for each in verdicts for alert in each.alerts]
