"""Each cause of an alert, as figures in the user's units and one plain sentence."""

from dataclasses import dataclass
from math import exp
from typing import NamedTuple, TypeAlias

from ..events.durations import DAY, HOUR, MINUTE

Finding: TypeAlias = tuple[float | str | None, float | str | None, str]
"""The actual value, the typical one, and the sentence."""


class Facts(NamedTuple):
    """One record of `FACTS`."""

    usual_size: float
    usual_length: float
    inflow: float
    outs: float
    burst_length: float
    burst_seconds: float
    burst_worth: float
    one_type: bool
    first_seen: bool


@dataclass(slots=True)
class Story:
    """One flagged event, and what led up to it."""

    type: str
    amount: float
    currency: str
    unit: float
    """The usual event's amount, in this event's currency."""
    facts: Facts
    personal: bool
    """Whether the event was held against its player's habits."""

    def of_amount(self, expected: float) -> Finding:
        typical = self._habit() if self.personal else _rounded(expected)
        usual = self._spends() if self.personal else "the nearest usual amount is about"
        subject = self.type.capitalize() or "Amount"
        sentence = f"{subject} of {self._money(self.amount)}; {usual} {self._money(typical)}"
        return self.amount, typical, sentence

    def of_recent_spend(self) -> Finding:
        total, habit = _rounded(self.facts.burst_worth * self.unit, 6), self._habit()
        sentence = f"{self._burst()}, worth {self._money(total)}; "
        sentence += f"{self._spends()} {self._money(habit)} a time"
        return total, _rounded(habit * self.facts.burst_length), sentence

    def of_pace(self) -> Finding:
        count, usual = self.facts.burst_length, round(self.facts.usual_length)
        if self.facts.first_seen:
            return count, 1, f"{self._burst()}, on an account with no history to go by"
        if count <= usual:
            return count, 1, f"{self._burst()}, in unusually quick succession"
        return count, usual, f"{self._burst()}; this player usually makes {usual} in a session"

    def of_money_out(self) -> Finding:
        times = max(round(self.facts.outs), 1)
        often = "once" if times == 1 else f"about {times} times"
        return times, 0, f"Money went back to this player {often} in the last day or so"

    def of_turnaround(self) -> Finding:
        out, paid = abs(self.amount), _rounded(self.facts.inflow * self.unit)
        sentence = f"{self._money(out)} taken out, after about {self._money(paid)} had just come in"
        return out, 0, sentence

    def of_earlier_events(self) -> Finding:
        return "unlikely", "ordinary", "This player's events just before were unlikely too"

    def _habit(self) -> float:
        return _rounded(self.unit * exp(self.facts.usual_size))

    def _spends(self) -> str:
        if self.facts.first_seen:
            return "the account has no history to go by, and most players spend about"
        return "this player usually spends about"

    def _burst(self) -> str:
        count, seconds = round(self.facts.burst_length), self.facts.burst_seconds
        plain = self.facts.one_type and self.type.isalpha() and self.type[-1] not in "hsxy"
        events = _counted(count, self.type if plain else "transaction")
        if count == 1:
            return f"{events} soon after others"
        return f"{events} in {_duration(seconds)}" if seconds else f"{events} with one timestamp"

    def _money(self, amount: float) -> str:
        figure = (
            f"{amount:,.2f}".removesuffix(".00") if 0.1 <= abs(amount) < 1e15 else f"{amount:g}"
        )
        return f"{figure} {self.currency}".rstrip()


def of_number(field: str, actual: float, expected: float) -> Finding:
    typical = float(f"{expected:.4g}") if abs(actual - expected) > abs(actual) / 100 else expected
    return actual, typical, f"Unusual {field}: {actual:,.12g}; typically about {typical:,.12g}"


def of_category(field: str, actual: str, typical: str | None, personal: bool) -> Finding:
    if personal:
        usual = f', after "{typical}"' if typical else ""
        return actual, typical, f'New {field} for this player: "{actual}"{usual}'
    usual = f'; the commonest is "{typical}"' if typical and typical != actual else ""
    return actual, typical, f'Rare {field} for such an event: "{actual}"{usual}'


def _rounded(money: float, digits: int = 3) -> float:
    """To significant digits, and to cents unless that would leave too few."""
    figure = float(f"{money:.{digits}g}")
    return round(figure, 2) if figure >= 0.1 else figure


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _duration(seconds: float) -> str:
    """
    >>> [_duration(seconds) for seconds in (0.2, 95, 600, 9000)]
    ['1 second', '95 seconds', '10 minutes', '2 hours']
    """
    for length, name in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= 2 * length:
            return _counted(round(seconds / length), name)
    return _counted(max(round(seconds), 1), "second")
