"""The constants of the economy monitor and of incidents, each with its reason."""

from ..events.durations import DAY, HOUR, MINUTE

MAX_SERIES = 4096
"""Flows and items that are watched, at about 3 kB each. Other items count towards their flow."""

MATURE = 30
"""A series is judged once it has learned this many events."""
HALF_LIFE = 14 * DAY
"""Of what a series has learned: long enough to remember a price through a sale."""
LASTING = 3 * DAY
"""A movement that goes on for longer is learned. A weekend's sale or exploit is not."""

ALLOWANCE = 2.0
"""The nats that each outlier must pay, so that evidence grows only while they come at least about
seven times as often as they should."""
EVIDENCE = 7.5
"""The nats that open a movement, beyond the logarithm of how many chances the series has had."""
FADING = 4 / DAY
"""Nats lost a second, because players who depart days apart do not depart together."""
FEWEST_PLAYERS = 3
"""One or two accounts are a player's incident, however much they do."""
MOST_SUSPECTS = 100
"""The events that are kept of a movement until it is certain, so that it counts its beginning."""
REPEAT_WINDOW = 10 * MINUTE
"""A player's uses of one item are counted over this long: a script's burst, not a day's play."""
MANY_REPEATS = 4
"""Fewer are no exploit: a daily reward is claimed twice by whoever plays across midnight."""

CROWD_FACTOR = 3.0
FEWEST_IN_A_CROWD = 20
"""A crowd is this many times the usual players in an hour, and at least so many more. Real hours
differ from their rhythm by far more than counting noise."""

SEVERE = 2.5
"""An amount that is this many times beyond the ordinary range is no sale or launch."""
ESCALATION = 5
"""Nor is one that is this many times beyond a sale's own prices: it is a movement of its own."""

PLAYER_PATIENCE = 3 * HOUR
"""An incident closes when this long has passed with nothing to add to it."""
PERSISTENT_ALERTS, PERSISTENT_PATIENCE = 20, DAY
"""An account may be working in shifts if it has this many alerts, or one that suggests a farm."""
CONVINCING, COMPELLING = 3e-4, 1e-5
"""Alerts count towards making a ring major if their p-value is below the first. It must be below
the second where honest sharing looks alike: in gifts, and in rings from the stream's first days."""
FIRST_DAYS = 3 * DAY
"""While all accounts are new to the detector, an old cafe gains them as fast as a ring does."""
MAJOR_RING = 5
"""Accounts that share too much. A smaller ring may be two friends and one large gift."""
RING_OF_SUSPECTS, SUSPECT_ALERTS = 3, 5
"""A ring is also major with so many accounts that each have so many alerts on their routine.
Anyone may deal with a bot, but three bots that deal with each other are a farm."""
RING_PATIENCE = 3 * DAY
"""The accounts of a ring take turns, and may be days apart."""
EXPLOIT_PATIENCE, SALE_PATIENCE = 6 * HOUR, 1.5 * DAY
"""A sale may show only in each day's busiest hours."""

ORDINARY_EVENT_DOLLARS = 0.1
"""To rank money that has no rate, an ordinary event of its flow is taken to be worth this."""
