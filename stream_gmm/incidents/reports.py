"""What workers tell each other: the movements that each suspects or has open, and its rings."""

import math
from collections.abc import Iterator
from typing import Any

from ..columns.arrays import State
from ..events.durations import HOUR

_LIFE = HOUR


class Reports:
    """The latest report of each other worker, for as long as it is recent in the stream's time."""

    def __init__(self) -> None:
        self.latest: dict[str, State] = {}
        self._valid = -math.inf, math.inf

    def add(self, reports: dict[str, State], own_name: str, now: float) -> None:
        both = sorted([*self.latest.items(), *reports.items()], key=lambda each: each[1]["time"])
        self.restore(
            {
                worker: report
                for worker, report in both
                if worker != own_name and report["time"] - _LIFE < now < report["time"] + _LIFE
            }
        )

    def restore(self, latest: dict[str, State]) -> None:
        self.latest, times = dict(latest), [report["time"] for report in latest.values()]
        self._valid = max(times, default=-math.inf) - _LIFE, min(times, default=math.inf) + _LIFE

    def are_recent(self, now: float) -> bool:
        return self._valid[0] < now < self._valid[1]

    def all_of(self, subject: str) -> Iterator[Any]:
        return (each for report in self.latest.values() for each in report[subject])
