"""The loop that compares each event with its player's past, and then adds it to that past.

Recent activity is held in sums that fade with the time between a player's events. That time is
taken without its sign, so a late event or a wrong date can weaken a burst but never make one.

Habits are learned a session at a time, once it is over, so that a thief's tenth purchase is still
compared with the owner's ways. A session that held a wild event teaches nothing.

A size is the logarithm of an amount, less that of the usual event's.
"""

from math import exp, log1p, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Bools, Floats, Ints, Keys, Rows
from ..columns.compiled import AHEAD, compiled, prefetch
from ..events.durations import DAY, HOUR, MINUTE
from .signals import Norms

_BURST_GAP, _SESSION_GAP = 10 * MINUTE, 30 * MINUTE
_LONGEST_SESSION = 40
"""In events, so that a player who never pauses has habits too."""
_PRIOR_SESSIONS = 2
"""A first-seen account has everyone's habits, held as firmly as this many sessions of its own."""
_SLOWEST_LEARNING = 0.04
_LEAST_RECORD = 1.5
"""The size that any player may reach without breaking their record."""


def _floats(names: str) -> list[tuple[str, type]]:
    return [(name, np.float32) for name in names.split()]


RECORD = np.dtype(
    [
        ("time", np.float64),
        *_floats("pace rush lean lean_weight inflow outs turns suspicion"),
        *_floats("usual_size usual_pace usual_length usual_outflow record"),
        *_floats("session_lean session_pace session_outflow session_record"),
        *_floats("burst_length burst_seconds burst_worth"),
        ("burst_type", np.uint16),
        ("sessions", np.uint8),
        ("session_length", np.uint8),
        ("wild", np.bool_),
    ]
)
FACTS = np.dtype(
    [
        *_floats("usual_size usual_length inflow outs burst_length burst_seconds burst_worth"),
        ("one_type", np.bool_),
        ("first_seen", np.bool_),
    ]
)
"""What the reasons of an alert quote. Sizes and money are relative to the usual event's."""

CURRENT, LAST, OTHER = range(3)
"""A player's values in a categorical field: in this session, in the last, and one from before."""


class Inputs(NamedTuple):
    rows: Ints
    times: Floats
    sizes: Floats
    premiums: Floats
    outgoing: Bools
    labels: Keys
    may_teach: Bools


class Results(NamedTuple):
    signals: Floats
    changed: NDArray[np.int8]
    facts: Rows
    usual: Keys


@compiled
def track(
    players: Rows, familiar: NDArray[np.uint32], inputs: Inputs, norms: Norms, results: Results
) -> None:
    rows, times, sizes, premiums, outgoing, labels, may_teach = inputs
    signals, changed, facts, usual = results
    _, _, means, precisions, wild, loyalty = norms
    for i in range(len(rows)):
        row, soon = rows[i], rows[min(i + AHEAD, len(rows) - 1)]
        prefetch(players, soon)
        prefetch(players, soon + 1)  # A record spans more than one cache line.
        prefetch(familiar, soon)
        player = players[row]
        gap = abs(times[i] - player.time)
        if not (player.session_length and gap < np.inf):
            gap = np.inf
        player.time = times[i]
        # A young account's sessions end at a shorter pause, so that it soon has some habits.
        young = player.sessions < player.session_length and not player.wild
        ends = gap > (_BURST_GAP if young else _SESSION_GAP)
        ends |= player.session_length == _LONGEST_SESSION
        learns = ends and player.session_length > 0 and not player.wild
        if ends:
            _end_session(player, learns)

        unfamiliar = 0.0
        for f in range(len(changed)):
            if learns and familiar[row, f, CURRENT] != familiar[row, f, LAST]:
                familiar[row, f, OTHER] = familiar[row, f, LAST]
                familiar[row, f, LAST] = familiar[row, f, CURRENT]
            value, last = np.uint32(labels[f + 1, i]), familiar[row, f, LAST]
            if value or ends:
                familiar[row, f, CURRENT] = value if value else last
            new = value != last and value != familiar[row, f, OTHER]
            changed[f, i], usual[f, i] = new if value and last else -1, last
            unfamiliar += loyalty[f] * (changed[f, i] > 0)
        unfamiliar *= player.sessions / (player.sessions + 1)

        hourly = exp(-gap / HOUR) if gap < DAY else 0.0
        worth = exp(sizes[i]) if sizes[i] == sizes[i] else 0.0
        lean, over_record, recent_lean = _count_size(player, sizes[i], premiums[i], hourly**3)
        pace, rush = _count_pace(player, gap, hourly**20 if gap < HOUR else 0.0)
        player.inflow *= hourly
        earlier_outflow, outflow, turnaround = _count_flow(player, gap, worth, outgoing[i])
        player.suspicion *= hourly
        values = (  # In the order of SIGNALS. Each allowance covers what honest players often do.
            max(0.0, lean - 0.7),
            max(0.0, over_record),
            max(0.0, recent_lean),
            max(0.0, -recent_lean),
            max(0.0, pace - 1.3 * player.usual_pace),
            rush,
            unfamiliar,
            unfamiliar * max(0.0, recent_lean),
            max(0.0, outflow - player.usual_outflow - 0.3),
            max(0.0, earlier_outflow - player.usual_outflow) * max(0.0, lean + 0.5),
            turnaround,
            max(0.0, sqrt(player.suspicion) - 2) / 4,
        )
        wildness = 0.0
        for j in range(len(values)):
            signals[j, i] = values[j]
            wildness += (values[j] - means[j]) ** 2 * precisions[j]
        # Capped, so that suspicion adds to a case and never makes one alone.
        player.suspicion = max(player.suspicion, min(wildness, wild))
        player.wild |= wildness > wild or not may_teach[i]
        player.session_length += 1
        _note_facts(player, gap, worth, premiums[i], np.uint16(labels[0, i]), facts[i])


@compiled
def _end_session(player: Any, learns: bool) -> None:
    if learns:
        player.sessions = min(player.sessions + 1, 255)
        rate = max(1 / (player.sessions + _PRIOR_SESSIONS), _SLOWEST_LEARNING)
        player.usual_size += rate * min(max(player.session_lean / player.session_length, -2.5), 2.5)
        player.usual_pace += rate * (player.session_pace - player.usual_pace)
        player.usual_outflow += rate * (player.session_outflow - player.usual_outflow)
        player.record = max(player.session_record, player.record - 0.1)
        rate = max(1 / player.sessions, _SLOWEST_LEARNING)
        player.usual_length += rate * (player.session_length - player.usual_length)
    player.session_length = player.session_lean = player.session_pace = 0
    player.session_outflow = player.session_record = 0
    player.wild = False


@compiled
def _count_size(
    player: Any, size: float, premium: float, fading: float
) -> tuple[float, float, float]:
    """How far above the habit, and the record; and the same lean over the last 20 minutes."""
    player.lean *= fading
    player.lean_weight = player.lean_weight * fading**2 + 1
    if size != size:
        return 0.0, 0.0, 0.0
    lean = size - premium - player.usual_size
    player.lean += lean
    player.session_lean += lean
    player.session_record = max(player.session_record, size)
    over_record = size - max(player.record, _LEAST_RECORD)
    return lean, over_record, np.float64(player.lean / sqrt(player.lean_weight))


@compiled
def _count_pace(player: Any, gap: float, fading: float) -> tuple[float, float]:
    """How many events came in the last 3 minutes, and how hard on each other's heels."""
    earlier = player.pace * fading
    player.pace = earlier + 1
    if not fading:
        player.rush = 0
        return 0.0, 0.0
    # Equal times show how coarse the clock is, not how fast the player was.
    player.rush = player.rush * fading + (log1p(30 / (gap + 3)) if gap else 0.0)
    pace = log1p(earlier)
    player.session_pace = max(player.session_pace, pace)
    return pace, log1p(np.float64(player.rush))


@compiled
def _count_flow(
    player: Any, gap: float, worth: float, outgoing: bool
) -> tuple[float, float, float]:
    """How often money went out before, and with this event, and how often it had just come in."""
    earlier = 0.0
    if player.outs:
        # Paying in wears the counts down too, since a busy player takes money out more often.
        fading = exp(-gap / (12 * HOUR))
        kept = 1.0 if outgoing else 0.9
        player.outs *= kept * fading
        player.turns *= kept * fading**2
        earlier = log1p(np.float64(player.outs))
    if not outgoing:
        player.inflow += worth
        return earlier, 0.0, 0.0
    player.outs += 1
    player.turns += min(worth, player.inflow) / max(worth, player.inflow)
    outflow = log1p(np.float64(player.outs))
    player.session_outflow = max(player.session_outflow, outflow)
    return earlier, outflow, log1p(np.float64(player.turns))


@compiled
def _note_facts(
    player: Any, gap: float, worth: float, premium: float, kind: np.uint16, facts: Any
) -> None:
    if gap > _BURST_GAP:
        player.burst_length, player.burst_seconds, player.burst_worth = 1, 0, worth
        player.burst_type = kind
    else:
        player.burst_length += 1
        player.burst_seconds += gap
        player.burst_worth += worth
        player.burst_type *= player.burst_type == kind
    # A reason quotes the player's own habit, without the pull of everyone else's.
    own_size = player.usual_size * (1 + _PRIOR_SESSIONS / max(player.sessions, 1))
    facts.usual_size, facts.usual_length = own_size + premium, player.usual_length
    facts.inflow, facts.outs = player.inflow, player.outs
    facts.burst_length, facts.burst_seconds = player.burst_length, player.burst_seconds
    facts.burst_worth, facts.one_type = player.burst_worth, player.burst_type != 0
    facts.first_seen = player.sessions == 0
