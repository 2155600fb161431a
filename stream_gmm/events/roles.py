"""Which way an event's money goes."""

import re
from enum import IntEnum
from functools import lru_cache

import numpy as np

from ..columns.arrays import Floats
from .batch import EventBatch


class Role(IntEnum):
    """What an event does with money, as its player sees it."""

    UNSURE = 0
    PAYMENT = 1
    REVERSAL = 2
    PAYOUT = 3
    SOURCE = 4
    SINK = 5
    SENT = 6
    RECEIVED = 7
    NONE = 8


_OUTWARD = re.compile(
    r"refund|withdraw|charge.?back|cash.?out|pay.?out|reversal|cancel|return(?!ing)", re.IGNORECASE
)
_UNDONE = re.compile(r"uncancel|reversed", re.IGNORECASE)


@lru_cache(maxsize=1)  # History and segments each ask it of the same batch.
def net_spend(events: EventBatch) -> Floats:
    """What each event's player paid in, on the scale of `dollars`; 0 where there is no amount.

    Money going back to the player is negative, whether its sign or only its type says so.
    """
    types, codes = events.type.distinct()
    outward = [bool(_OUTWARD.search(name) and not _UNDONE.search(name)) for name in types]
    spend = np.where(np.isnan(events.dollars), 0, events.dollars)
    return np.where(np.array(outward)[codes], -np.abs(spend), spend) if any(outward) else spend
