"""The detector's constants, each with its reason. One set serves all data.

A surprise is minus the natural logarithm of a probability, in nats: 6.9 is one in a thousand.
"""

from math import log
from typing import NamedTuple

from ..events.durations import DAY, HOUR, MINUTE

# Learning.

LARGEST_BLOCK = 16_384
"""Calibrations are brought up to date after at most this many events. It costs a millisecond."""
LASTING = 3 * DAY
"""A gross change that many players keep up for this long is the new normal, not an exploit."""
PRIOR_EVENTS = 2.0
"""A newcomer has everyone's habits, held as firmly as this many events or runs of their own."""
PLAYER_MEMORY = 30.0
"""In events or runs. It is short, since players level up and change their ways."""
ITEM_MEMORY = 400.0
"""In events. A price follows a slow inflation, and an episode hardly moves it."""
FLOW_MEMORY = 5000.0
"""In events: enough to know a tail of one in a thousand."""
CALIBRATION_MEMORY = 100_000.0
"""In events: enough to hold a hundred alerts at the default rate."""
BUSIEST_SHARE = 0.02
"""No account has more weight than this in a block, however many events it sends."""
BUSY_DAY = 20.0
"""After this many events in a row in a flow, a player's next counts for half in what is shared."""
OUTLIER_WEIGHT = 0.05
"""What an outlier counts for in its player's habits. Repeating it must not make it normal."""

# Amounts. Distances are between natural logarithms.

NARROWEST = 0.1
"""No component is narrower than this, so that a rounded rate or a small tax is no surprise."""
OUTLIER = 8.0
"""An amount with more surprise than this is left out of what everyone shares."""
SHIFT, SHIFT_MEMORY = 3.6, 40.0
"""Four outliers by different players among an item's last forty events are a sale or a launch."""
GROSS = log(5.2)
"""An amount this far off may be an exploit, however many share it. Few shops give over 80%."""
REPRICED = 20.0
"""It is the shop's new price once so many buyers have failed to come at the old one."""
DEEPEST_SALE = 1 / 25
"""Of the usual price. Sales go as far as 95% off, and a price in the wrong unit is 99% off."""
ENOUGH = 10.0
"""A mixture or an item with less weight than this has no say."""
YOUNG = 300
"""A flow with fewer events than this may not have shown all its price points yet."""

# Timing.


class Run(NamedTuple):
    """A player's events in one flow, with at most `gap` seconds from each to the next."""

    gap: float
    confidence: float
    """How well a usual length predicts the next. Players differ most in how much they do a day."""
    weight: float


RUNS = (
    Run(20.0, 20.0, 1.5),
    Run(3.0 * MINUTE, 10.0, 0.67),
    Run(30.0 * MINUTE, 2.0, 0.6),
    Run(1.0 * DAY, 1.5, 1.7),
)
SESSION, DAILY = 2, 3
"""Their places in `RUNS`."""
SLEEP, WAKING = 3 * HOUR, 20 * HOUR
"""People pause this long at least once in that long."""
STEADY = 0.2
"""Gaps are steady if their difference is below this share of their sum. Chance gives 0.5."""
NEW_FOR = 2 * HOUR
"""A country or a device stays new to a player for about a session."""
MONEY_OUT_MEMORY = 12 * HOUR
"""Refunds and withdrawals further apart than this have little to do with each other."""
LINK_MEMORY, LINK_HISTORY = 3 * DAY, 30 * DAY
"""Accounts that joined a card or a device within the first are set beside those in the second."""

# Combining and flagging.

SUSPICION, MOST_SUSPICION = 0.38, 4.5
"""This share of an account's recent scores is added to its next, up to so many nats."""
PENALTY_SUSPICION = 1.3
"""Nats for each factor of e in an account's penalty, which outlasts a session."""
BULK_WEIGHT = 0.3
"""Of a total's surprise, where several are bought at a known price: it then tells only how many."""
EXTREME, CERTAIN = 8.3, 16.0
"""Final surprises. The first adds one to an account's penalty, which lowers its weight in learning.
The second takes away nearly all of its weight for a block."""
FEW_PLAYERS = 30.0
"""Among so few, one account's ways are the stream's ways, and no account loses its weight."""
ATTACK_SCORE, ATTACK_SHARE = 9.5, 0.0015
"""A stream is under attack when more accounts than this, for each event, keep passing that."""

# Feedback.

RISK, RISK_MEMORY = 5.4, 2.3 * DAY
"""Confirmed abuse adds up to this many nats to a value that very many accounts share, and fades
over that time. A card or a device of a few accounts gets up to three times as much, for longer."""
ACCOUNT_RISK = 3.0
"""An account itself gets less, since it is as often the victim."""
