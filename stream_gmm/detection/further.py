"""Scores the further fields: the user's numbers, and all fields of a stream with no players."""

from typing import NamedTuple

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Rows, State
from ..events.batch import EventBatch
from ..features.inputs import Inputs
from ..features.players import PlayerTable
from ..features.residuals import Residuals
from ..features.signals import FIELDS
from ..settings.events import EventSettings
from .block import Judged
from .fields import FieldModel


class Further(NamedTuple):
    """The further fields of some events, each of shape (fields, events)."""

    numbers: Floats
    """The numeric fields, then the log amount where there are no players."""
    offsets: Floats
    """What is expected of each scaled number, for the event's item and player."""
    labels: Keys
    model: FieldModel | None = None
    """The one that scored them."""
    scores: Floats | None = None


class FurtherFields:
    """A player's categories and amounts are compared with their own past instead."""

    def __init__(self, settings: EventSettings, table: PlayerTable) -> None:
        self._numeric = len(settings.numeric)
        self.labels = 0 if settings.player else len(settings.categorical)
        has_amount = not settings.player and (settings.amount if self._numeric else self.labels)
        self.numbers = self._numeric + bool(has_amount)
        """With `labels`, how many fields there are."""
        self.residuals = Residuals(settings, table)
        self.model: FieldModel | None = None

    def score(
        self, batch: EventBatch, inputs: Inputs, rows: Ints, signals: Floats, learn: bool
    ) -> Further | None:
        """Fill in the `FIELDS` signal, once there is a model."""
        if not self.numbers:
            return None
        numbers, labels = self._read(batch, inputs.events)
        offsets = np.zeros(numbers.shape)
        if not self.model:
            return Further(numbers, offsets, labels)
        scaled = self.model.scaler.squash(numbers)[: self._numeric]
        items = np.where(batch.item.keys, inputs.item, np.uint64(0))
        offsets[: self._numeric] = self.residuals.offsets(scaled, inputs.events, items, rows, learn)
        scores = self.model.score(numbers, offsets, labels)
        present = labels.any(axis=0) | ~np.isnan(scaled).all(axis=0)
        signals[:, FIELDS] = np.where(present, self.model.signal(scores), np.nan)
        return Further(numbers, offsets, labels, self.model, scores)

    def _read(self, batch: EventBatch, events: Rows) -> tuple[Floats, Keys]:
        numbers = np.vstack([batch.numeric.T, events["log_amount"]])[: self.numbers]
        numbers[np.isinf(numbers)] = np.nan
        labels = np.array([each.keys for each in batch.categorical[: self.labels]], np.uint64)
        return numbers, labels.reshape(self.labels, len(batch))

    def learn(self, block: Judged, weights: Floats) -> None:
        numbers, offsets, labels = block.numbers.T, block.offsets.T, block.labels.T
        if self.model:
            surprises = block.samples["fields_surprise"]
            self.model = self.model.stepped(numbers, offsets, labels, weights.clip(0, 1), surprises)
        elif self._numeric or labels.any():
            self.model = FieldModel.fit(numbers, labels)

    def saved_model(self) -> State:
        return self.model.state() if self.model else {}

    def adopt(self, model: State) -> None:
        self.model = FieldModel.from_state(model) if model else None

    def merge(self, model: State, share: float) -> None:
        if self.model and model:
            self.model = self.model.merged(model, share)
