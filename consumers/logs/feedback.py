"""Gives a replay's engine its feedback, each record at its own time and never before."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from stream_gmm.detection.feedback import Feedback, complaint
from stream_gmm.engine import Engine
from stream_gmm.errors import StreamGMMError
from stream_gmm.events.batch import Decoded, EventBatch
from stream_gmm.settings.events import EventSettings

_LAST_TIME = datetime.max.replace(year=9998, tzinfo=UTC).timestamp()


def read_feedback(path: Path) -> list[Feedback]:
    """JSON Lines, as on the feedback topic."""
    records = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        try:
            records += [Feedback.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise StreamGMMError(f"{path} line {number}: {complaint(error)}") from None
    return records


class FeedbackSchedule:
    """A record is due once two events in a row have passed its time, so that one wrong date cannot
    bring it forward."""

    def __init__(
        self, engine: Engine, fields: EventSettings, known: list[Feedback], delay: float | None
    ) -> None:
        """With a `delay`, in seconds, each of the log's own labels of abuse is a record too."""
        self._engine, self._fields, self._delay = engine, fields, delay
        self._waiting: list[tuple[float, int, Feedback, bool]] = []
        self._numbers, self._last = count(), -np.inf
        for each in known:
            self._add(each, is_label=False)

    def follow(self, source: Iterable[Decoded]) -> Iterator[Decoded]:
        """The same events, cut wherever a record falls due."""
        for decoded in source:
            yield from self._cut(decoded) if len(decoded.events) else [decoded]
        # Verdicts from after the log's end still correct the players' spend.
        self._engine.apply_feedback(it for _, _, it, label in sorted(self._waiting) if not label)

    def _cut(self, decoded: Decoded) -> Iterator[Decoded]:
        events, labels = decoded.events, decoded.labels
        passed = np.minimum(events.time, np.append(self._last, events.time[:-1]))
        watermark, self._last = np.maximum.accumulate(passed), events.time[-1]
        abusive = [] if self._delay is None or labels is None else labels.nonzero()[0].tolist()
        start = 0
        while start < len(events):
            while self._waiting and self._waiting[0][0] <= watermark[start]:
                self._engine.apply_feedback([heapq.heappop(self._waiting)[2]])
            end = int(watermark.searchsorted(self._waiting[0][0])) if self._waiting else len(events)
            while abusive and abusive[0] < end:
                place = abusive.pop(0)
                due = self._add(self._label(events, place), is_label=True)
                end = min(end, max(int(watermark.searchsorted(due)), place + 1))
            part = slice(start, end)
            piece = replace(decoded, events=events.take(part), rejects=[], skipped=0)
            if not start:
                piece = replace(piece, rejects=decoded.rejects, skipped=decoded.skipped)
            yield replace(piece, labels=None if labels is None else labels[part])
            start = end

    def _add(self, record: Feedback, is_label: bool) -> float:
        due = record.time.timestamp()
        heapq.heappush(self._waiting, (due, next(self._numbers), record, is_label))
        return due

    def _label(self, events: EventBatch, place: int) -> Feedback:
        time, amount = events.time.item(place), events.amount.item(place)
        links = zip(self._fields.links, events.links, strict=True)
        return Feedback(
            player_id=events.player[place],
            verdict="abuse",
            time=datetime.fromtimestamp(min(time + (self._delay or 0), _LAST_TIME), UTC),
            feedback_id=f"row {events.row[place]}",
            timestamp=datetime.fromtimestamp(time, UTC),
            type=events.type[place],
            amount=amount if amount == amount else None,
            currency=events.currency[place],
            counterparty=events.counterparty[place],
            links={field: values[place] for field, values in links},
        )
