"""A run of consecutive events that one calibration judged, with all that explains them."""

from typing import NamedTuple

import numpy as np

from ..columns.arrays import Floats, Keys, Rows
from ..events.batch import EventBatch
from ..settings.events import EventSettings
from .fields import FieldModel
from .judging import Findings


class Further(NamedTuple):
    """The further fields, each of shape (fields, events)."""

    numbers: Floats
    """The numeric fields, then the log amount where there are no players."""
    offsets: Floats
    labels: Keys

    @classmethod
    def of(cls, batch: EventBatch, events: Rows, settings: EventSettings) -> "Further":
        """A player's categories and amounts are held against their own past instead."""
        categories = () if settings.player else batch.categorical
        labels = np.array([each.keys for each in categories], np.uint64)
        labels = labels.reshape(len(categories), len(batch))
        numbers = batch.numeric.T
        if len(numbers) or len(labels):
            numbers = np.where(np.isinf(numbers), np.nan, numbers)
            if not settings.player and (settings.amount or not len(numbers)):
                numbers = np.vstack([numbers, events["log_amount"]])
        return cls(numbers, np.zeros(numbers.shape), labels)


class Scored(NamedTuple):
    batch: EventBatch
    events: Rows
    findings: Findings
    novelty: Rows
    degrees: Rows
    """These two are (events, fields)."""
    risks: Rows
    further: Further
    model: FieldModel | None
