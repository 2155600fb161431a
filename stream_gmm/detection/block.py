"""Holds the events that have been judged since the last step of EM."""

import numpy as np

from ..columns.arrays import State
from .columns import Features, Feedback

_SMALLEST, _LARGEST = 128, 32_000
_GROWTH = 8
"""A block is this many times smaller than all that came before: a young model steps often."""
_LARGEST_IN_DRIFT = 8000
_MOST_PARTS = 64


class Block:
    def __init__(self) -> None:
        self._parts: list[tuple[Features, Feedback]] = []
        self._size = 0

    def room(self, seen: int) -> int:
        """How many more events until a step may be due, for a model that has learned `seen`."""
        return min(max(_full_size(seen) - self._size, 1), self._until_early_end())

    def is_due(self, seen: int, drifting: bool) -> bool:
        ends_early = drifting and self._until_early_end() == _LARGEST_IN_DRIFT
        return ends_early or self._size >= _full_size(seen)

    def _until_early_end(self) -> int:
        return _LARGEST_IN_DRIFT - self._size % _LARGEST_IN_DRIFT

    def add(self, features: Features, feedback: Feedback) -> None:
        self._parts.append((features, feedback))
        self._size += len(feedback.weights)
        if len(self._parts) > _MOST_PARTS:
            self._parts = [self._joined()]

    def release(self) -> tuple[Features, Feedback]:
        """Give up the events that have any weight."""
        features, feedback = self._joined()
        self._parts, self._size = [], 0
        if feedback.weights.all():
            return features, feedback
        teaching = np.flatnonzero(feedback.weights)
        return features.take(teaching), feedback.take(teaching)

    def _joined(self) -> tuple[Features, Feedback]:
        features, feedback = zip(*self._parts, strict=True)
        return Features.join(features), Feedback.join(feedback)

    def state(self) -> State:
        if not self._parts:
            return {}
        features, feedback = self._joined()
        return {"features": vars(features), "feedback": vars(feedback)}

    def restore(self, state: State) -> None:
        self._parts, self._size = [], 0
        if state:
            self.add(Features(**state["features"]), Feedback(**state["feedback"]))


def _full_size(seen: int) -> int:
    return min(max(seen // _GROWTH, _SMALLEST), _LARGEST)
