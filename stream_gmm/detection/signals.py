"""The ways in which an event may depart from its player's past."""

from typing import NamedTuple

from ..columns.arrays import Floats


class Signal(NamedTuple):
    """It is 0 for an unremarkable event, and grows in the suspicious direction alone."""

    min_variance: float
    """What the model grants it, however rarely honest players show it."""
    wildness: float
    """How much it counts against taking a session for a habit. Players may change their ways."""
    causes: str
    """Under which an alert's reasons show it, in equal parts."""


SIGNALS = {
    "amount over habit": Signal(0.2, 0.25, "amount"),
    "amount over record": Signal(0.2, 0.25, "amount"),
    "recent overspend": Signal(0.4, 0.25, "recent_spend"),
    "recent underspend": Signal(0.1, 0.25, "recent_spend"),
    "pace over habit": Signal(0.1, 1, "pace"),
    "short gaps": Signal(0.03, 1, "pace"),
    "unfamiliar": Signal(0.05, 0, "categories"),
    "overspend while unfamiliar": Signal(0.3, 1, "categories recent_spend"),
    "outflow over habit": Signal(0.02, 1, "money_out"),
    "amount after outflow": Signal(0.16, 1, "money_out amount"),
    "turnaround": Signal(0.03, 1, "turnaround"),
    "suspicion": Signal(0.1, 0, "earlier_events"),
}


class Norms(NamedTuple):
    """What players at large are like."""

    size: float
    """The logarithm of the usual event's worth."""
    premiums: Floats
    """For each type's code, how much larger its events are: a deposit covers many purchases."""
    means: Floats
    precisions: Floats
    """Of each signal. The precision is multiplied by the signal's wildness."""
    wild: float
    """The sum of an event's squared signals, by those precisions, past which it is wild."""
    loyalty: Floats
    """For each categorical field, from 0 to 1: how much it says when a player changes it."""
