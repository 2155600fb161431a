"""The operators' windows and lists: what not to alert on, and what not to learn from."""

from typing import Literal

import numpy as np

from ..columns.arrays import Bools
from ..columns.index import NOWHERE, KeyIndex
from ..columns.texts import Texts
from ..errors import SettingsError
from ..events.batch import EventBatch
from ..settings import Settings


class Exemptions:
    """The events that are exempt from alerting, or those exempt from learning."""

    def __init__(self, settings: Settings, duty: Literal["alert", "learn"]) -> None:
        windows, lists = settings.detection.windows, settings.detection.player_lists
        if windows and not settings.events.time:
            raise SettingsError("detection.windows needs events.time, which is false")
        if lists and not settings.events.player:
            raise SettingsError("detection.player_lists needs events.player, which is false")
        self._spans = [
            (each.start.timestamp(), each.end.timestamp())
            for each in windows
            if not getattr(each, duty)
        ]
        players = [player for each in lists if not getattr(each, duty) for player in each.players]
        self._players = KeyIndex(len(players))
        self._players.add(Texts.of(players).keys)

    def __bool__(self) -> bool:
        return bool(self._spans or len(self._players))

    def clear(self) -> None:
        self._spans, self._players = [], KeyIndex(0)

    def spare(self, events: EventBatch) -> Bools:
        spared = np.zeros(len(events), np.bool_)
        if len(self._players):
            spared |= self._players.find(events.player.keys) != NOWHERE
        for start, end in self._spans:
            spared |= (start <= events.time) & (events.time < end)
        return spared
