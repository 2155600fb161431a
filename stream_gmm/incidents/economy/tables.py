"""What the monitor's compiled loops read, keep and write."""

from typing import NamedTuple

import numpy as np

from ...columns.arrays import Rows
from .watermark import WATERMARK

DEARER, CHEAPER, REPEATS, CROWD = range(4)
"""The measures. The first two are also the sides of the distribution of amounts."""
AMOUNTS, COUNTS = range(2)
ALL_EVENTS = 0
"""The row of the series that every event belongs to."""

VISITS, MARKS, PARTITIONS = 1 << 17, 1 << 15, 1 << 10
"""The sizes of the two caches, and of the set of partitions."""

STREAM = np.dtype(
    [
        *WATERMARK,
        ("events", np.int64),
        ("held", np.int64),  # how many partitions this worker has read
        ("partitions", np.uint8, PARTITIONS),  # and which
        ("has_players", np.bool_),
        ("has_times", np.bool_),
    ]
)
VISIT = np.dtype(
    [("key", np.uint64), ("time", np.float64), ("count", np.int64), ("hour", np.int64)]
)
"""A player's recent uses of one item."""
MARK = np.dtype([("key", np.uint64), ("time", np.float64), ("level", np.int64)])
"""The rarest outlier of a player that has counted as evidence, in one series and measure."""
READING = np.dtype(
    [
        ("place", np.int64),  # in its batch
        ("flow", np.uint64),
        ("item", np.uint64),  # or the flow's key again, if the event has no item
        ("price", np.float64),  # for one unit, without its sign
        ("player", np.uint64),
        ("time", np.float64),
        ("now", np.float64),  # the watermark
        ("held", np.uint16),  # the partitions that this worker has read so far
        ("flagged", np.bool_),
        ("is_needed", np.bool_),  # whether it is flagged or noted, or the watermark went back
        ("is_gift", np.bool_),  # whether it has a counterparty and no item
        ("is_early", np.bool_),  # whether it is from the stream's first days
        ("muted", np.bool_),
        ("unlearned", np.bool_),
        ("watched", np.bool_),  # whether its flow has a row
        ("arrives", np.bool_),  # whether it is its player's first with its item in this hour
        ("moving", np.bool_),  # whether its item has an open movement
        ("flow_row", np.uint16),
        ("item_row", np.uint16),
        ("hour", np.int32),
        ("repeats", np.float32),  # its player's uses of its item in the latest minutes
        ("usual", np.float64),  # the usual amount in its flow
        ("item_visits", np.int64),  # how often so far a player has arrived at its item
    ],
    align=True,
)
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
        ("unmoved", np.int64),  # the events at the usual amount since the movement opened
    ]
)
"""An event that takes part in a movement, or may be the start of one."""


class Tables(NamedTuple):
    """The first three have a row for each series. The others are caches, indexed by key."""

    distributions: Rows
    cusums: Rows
    rhythms: Rows
    visits: Rows
    marks: Rows
