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

    @staticmethod
    def widths(settings: EventSettings) -> tuple[int, int]:
        """How many numbers and labels there are.

        A player's categories and amounts are held against their own past instead.
        """
        numbers = len(settings.numeric)
        if settings.player or not (numbers or settings.categorical):
            return numbers, 0
        return numbers + bool(settings.amount or not numbers), len(settings.categorical)

    @classmethod
    def of(cls, batch: EventBatch, events: Rows, widths: tuple[int, int]) -> "Further":
        numbers = np.vstack([batch.numeric.T, events["log_amount"]])[: widths[0]]
        numbers[np.isinf(numbers)] = np.nan
        labels = np.array([each.keys for each in batch.categorical[: widths[1]]], np.uint64)
        return cls(numbers, np.zeros(numbers.shape), labels.reshape(widths[1], len(batch)))


class Scored(NamedTuple):
    batch: EventBatch
    events: Rows
    findings: Findings
    novelty: Rows
    degrees: Rows
    """These two are (events, fields)."""
    further: Further | None
    model: FieldModel | None
