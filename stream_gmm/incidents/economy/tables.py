"""What the monitor's compiled loops read, keep and write."""

from typing import NamedTuple

import numpy as np

from ...columns.arrays import Bools, Floats, Ints, Keys, Rows

DEARER, CHEAPER, REPEATS, CROWD = range(4)
"""The measures. The first two are also the sides of the distribution of amounts."""
AMOUNTS, COUNTS = range(2)
STREAM = 0
"""The row of the series of all events."""

VISITS, MARKS, PARTITIONS = 1 << 17, 1 << 15, 1 << 10
"""The sizes of the two caches, and of the set of partitions."""

VISIT = np.dtype(
    [("key", np.uint64), ("time", np.float64), ("count", np.int32), ("hour", np.int32)]
)
MARK = np.dtype([("key", np.uint64), ("time", np.float64), ("level", np.int64)])
NOTE = np.dtype(
    [
        ("event", np.int64),
        ("series", np.uint64),
        ("measure", np.int64),
        ("level", np.int64),  # how rare the event is
        ("least", np.int64),  # the level from which events take part; -1 while none is open
        ("since", np.float64),
        ("actual", np.float64),
        ("expected", np.float64),
        ("excess", np.float64),  # in octaves beyond the ordinary range
        ("score", np.float64),
    ]
)


class Tables(NamedTuple):
    """The first three have a row for each series. The others are caches, indexed by key."""

    distributions: Rows
    watches: Rows
    rhythms: Rows
    visits: Rows
    marks: Rows


class Columns(NamedTuple):
    series: Keys
    rows: Ints
    """Both have shape (events, 2): the flow's, then the item's, or the flow's again."""
    players: Keys
    time: Floats
    now: Floats
    price: Floats
    partition: Ints
    muted: Bools
    unlearned: Bools
