"""Measures verdicts against known labels, in memory that does not grow with the log."""

from dataclasses import dataclass

import numpy as np

from ..columns.arrays import Floats, Ints
from .outcome import Outcome

# Scores are counted in bins of their arcsinh: 0.0005 wide near zero, and 0.05% wide far from it.
_BINS_A_UNIT, _UNITS = 2048, 32
_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class BacktestResult:
    """A figure is None where it is undefined."""

    events: int
    abusive: int
    precision: float | None
    """The share of flagged events that are abusive."""
    recall: float | None
    """The share of abusive events that were flagged."""
    roc_auc: float | None = None
    average_precision: float | None = None
    curve: Floats | None = None
    """Shape (points, 2): recall and precision as the threshold falls."""

    @property
    def caveat(self) -> str:
        """Why ROC-AUC and average precision are undefined. It is empty if they are defined."""
        if self.curve is not None:
            return ""
        which = "Every" if self.abusive else "No"
        return (
            f"{which} event is labelled as abuse, so ROC-AUC and average precision are undefined."
        )


class Backtest:
    """A sink. The labels go from the decoder to here, and never through the engine."""

    def __init__(self) -> None:
        # In both arrays, index 0 counts honest events and index 1 abusive ones. Bins fall in score.
        self._scored = np.zeros((2, 2 * _UNITS * _BINS_A_UNIT + 1), np.int64)
        self._flagged = np.zeros(2, np.int64)
        self._abusive_rows: Ints = np.empty(0, np.int64)

    def __call__(self, outcome: Outcome) -> None:
        decoded = outcome.decoded
        if decoded and decoded.labels is not None and len(decoded.events) > outcome.duplicates:
            self._abusive_rows = np.append(self._abusive_rows, decoded.events.row[decoded.labels])
        for verdicts in outcome.verdicts:
            labels = np.isin(verdicts.events.row, self._abusive_rows).astype(np.intp)
            bins = (_UNITS - np.arcsinh(verdicts.score).clip(-_UNITS, _UNITS)) * _BINS_A_UNIT
            np.add.at(self._scored, (labels, bins.astype(np.intp)), 1)
            self._flagged += np.bincount(labels[verdicts.flagged], minlength=2)
        if outcome.verdicts:
            # The warm-up releases all its events at once, so a row without a verdict by now was a
            # duplicate, and will never get one.
            self._abusive_rows = self._abusive_rows[:0]

    def result(self) -> BacktestResult:
        honest, abusive = self._scored.sum(axis=1).tolist()
        false_alarms, caught = self._flagged.tolist()
        return BacktestResult(
            honest + abusive,
            abusive,
            caught / (caught + false_alarms) if caught + false_alarms else None,
            caught / abusive if abusive else None,
            *(_ranking(*self._scored) if honest and abusive else ()),
        )


def _ranking(honest: Ints, abusive: Ints) -> tuple[float, float, Floats]:
    """ROC-AUC, average precision and the curve, from counts by falling score."""
    steps = np.flatnonzero(abusive)
    honest_above = honest.cumsum()[steps]
    caught = abusive[steps].cumsum()
    recall, precision = caught / caught[-1], caught / (caught + honest_above)
    # A tie between an honest and an abusive event counts as half a mistake.
    mistakes = (honest_above - honest[steps] / 2) / honest.sum()
    shown = np.unique(recall.searchsorted(np.linspace(0, 1, _CURVE_POINTS)))
    return (
        1 - float(np.average(mistakes, weights=abusive[steps])),
        float(np.average(precision, weights=abusive[steps])),
        np.column_stack([recall, precision])[shown],
    )
