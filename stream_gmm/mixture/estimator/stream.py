"""Cuts rows into blocks at fixed counts, so that the size of each call makes no difference."""

from collections.abc import Callable
from copy import deepcopy

from .column_mixture import ColumnMixture
from .dataset import Dataset

_BITS = 6
"""`current` rounds the count of rows down to this many bits, so it omits 1 row in 32 at most."""


class Stream:
    """The first block is fitted by batch EM, and each later one makes a step of online EM."""

    def __init__(
        self,
        sizes: tuple[int, int],
        start: Callable[[Dataset], ColumnMixture],
        learner: ColumnMixture | None = None,
    ) -> None:
        self._sizes, self._start, self._learner = sizes, start, learner
        self._waiting: list[Dataset] = []
        self._n_waiting = 0
        self._preview: tuple[int, ColumnMixture | None] = 0, learner

    @property
    def seen(self) -> int:
        return self._n_waiting + (self._learner.mixture.seen if self._learner else 0)

    def add(self, dataset: Dataset) -> None:
        while len(dataset) >= (needed := self._block_size() - self._n_waiting):
            head, dataset = dataset.take(slice(needed)), dataset.take(slice(needed, None))
            block = Dataset.join([*self._waiting, head]) if self._waiting else head
            self._learner = self._advanced(self._learner, block)
            self._waiting, self._n_waiting, self._preview = [], 0, (0, self._learner)
        if len(dataset):
            self._waiting.append(dataset.copy())
            self._n_waiting += len(dataset)

    def _block_size(self) -> int:
        """Blocks grow as steps get smaller, since a step has a fixed cost."""
        learned = self.seen - self._n_waiting
        return min(max(learned // 8, self._sizes[0]), self._sizes[1])

    def current(self) -> ColumnMixture:
        """What has been learned so far. Asking changes nothing that is learned later.

        Rows that wait for their block are learned by a copy. Rounding their number down spares a
        loop that scores and learns one row at a time from making that copy for every row.
        """
        unit = 1 << max(self.seen.bit_length() - _BITS, 0)
        count = self._n_waiting // unit * unit
        if self._preview[0] != count:
            self._preview = count, self.including(count)
        assert self._preview[1]
        return self._preview[1]

    def including(self, count: int | None = None) -> ColumnMixture:
        """A copy that has also learned this many of the waiting rows, or all."""
        learner = deepcopy(self._learner)
        if learner and not self._waiting:
            return learner
        self._waiting = [Dataset.join(self._waiting)]
        return self._advanced(learner, self._waiting[0].take(slice(count)))

    def _advanced(self, learner: ColumnMixture | None, block: Dataset) -> ColumnMixture:
        if learner is None:
            return self._start(block)
        learner.learn(block)
        return learner
