"""Tells a log that is out of time order from one that has some late events or wrong dates."""

import numpy as np

from stream_gmm.columns.arrays import Floats
from stream_gmm.events.durations import MINUTE

_FEW_TIMES, _MOST_TIMES = 1 << 12, 1 << 15
"""A small log is sampled whole. Beyond that the sample grows, but more slowly than the log."""
_SLIGHT = 10 * MINUTE
_STRETCH = 48, 192
"""How many sampled times are judged together, at least and at most."""


class TimeSample:
    """The times of evenly spaced records, which are further apart the more records there are."""

    def __init__(self) -> None:
        self._times: Floats = np.empty(0)
        self._step, self._records = 1, 0

    def pick(self, count: int) -> slice:
        """Which of the next `count` records to sample."""
        while len(self._times) + count // self._step > min(_MOST_TIMES, _FEW_TIMES * self._step):
            self._times, self._step = self._times[::2], 2 * self._step
        self._records += count
        return slice((count - self._records) % self._step, None, self._step)

    def add(self, times: Floats) -> None:
        self._times = np.append(self._times, times[~np.isnan(times)])

    def is_disordered(self) -> bool:
        """Whether, in some stretch, over a third of the times are well before an earlier record's.

        Each is compared with the record a fixed distance back, for distances of 1, 2, 4 and so on.
        So a late event or a wrong date counts once, however far out it is.
        """
        times = self._times
        if len(times) < 2:
            return False
        slight = min(_SLIGHT, np.ptp(np.quantile(times, [0.1, 0.9])) / 10)
        for distance in 2 ** np.arange((len(times) // 2).bit_length()):
            so_far = np.append(0, times[:-distance] - times[distance:] > slight).cumsum()
            stretch = min(np.clip(len(times) // 5, *_STRETCH), len(so_far) - 1)
            if 3 * (so_far[stretch:] - so_far[:-stretch]).max() > stretch:
                return True
        return False
