"""Each signal's finding, as figures in the user's units and one plain sentence.

A sentence claims only what the raw events bear out. A usual amount is one that really occurred,
and what the model alone believes is called expected. A type is quoted, since its name may be any.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, exp
from typing import TypeAlias

from ...columns.arrays import Record
from ...events.durations import HOUR
from ...events.roles import Role
from ...features import signals
from ...features.parameters import NEW_FOR, SLEEP
from .wording import counted, money, rounded, within

Finding: TypeAlias = tuple[float | str | None, float | str | None, str]
"""The actual value, the typical one, and the sentence."""

_VERBS = {
    Role.PAYMENT: "spend",
    Role.SINK: "spend",
    Role.REVERSAL: "get back",
    Role.PAYOUT: "take out",
    Role.SOURCE: "earn",
    Role.SENT: "send",
    Role.RECEIVED: "receive",
}


@dataclass(slots=True)
class Story:
    """One flagged event, and what led up to it."""

    type: str
    role: Role
    amount: float
    currency: str
    item: str
    counterparty: str
    quantity: float
    units: float
    """Of its currency, in one unit of the money that `facts` are in."""
    facts: Record

    def money(self, amount: float) -> str:
        return money(amount, self.currency)

    def sum_of(self, name: str) -> float:
        return rounded(float(self.facts[name]) * self.units)

    def usual(self, name: str, digits: int = 5) -> float:
        return rounded(exp(self.facts[name]) * self.units, digits)

    @property
    def subject(self) -> str:
        return f"Amount of {self.money(self.amount)}" + (f' in "{self.type}"' if self.type else "")

    def events(self, count: float) -> str:
        return counted(count, f'"{self.type}" event' if self.type else "event")

    def habit(self) -> str:
        verb, _, rest = _VERBS.get(self.role, "move").partition(" ")
        who = (
            f"this player usually {verb}s" if self.facts["personal"] else f"players usually {verb}"
        )
        return f"{f'{who} {rest}'.rstrip()} about {self.money(self.usual('usual_amount'))}"


def _amount(story: Story) -> Finding:
    return story.amount, story.usual("usual_amount"), f"{story.subject}; {story.habit()}"


def _odd_amount(story: Story) -> Finding:
    below, above = story.usual("amount_below", 3), story.usual("amount_above", 3)
    nearest = below if abs(story.amount) ** 2 < below * above else above
    between = f"{story.money(below)} and {story.money(above)}"
    return story.amount, nearest, f"{story.subject}, in the gap between the expected {between}"


def _price(story: Story) -> Finding:
    is_counted = 0 < abs(story.quantity) < float("inf")
    each, usual = (
        rounded(abs(story.amount / (story.quantity if is_counted else 1))),
        story.usual("usual_price"),
    )
    what = f'"{story.item}"' if story.item else "One unit"
    verb = "paid" if story.role == Role.SOURCE else "went for"
    price = story.money(each) + " each" * bool(story.item and is_counted and story.quantity != 1)
    return each, usual, f"{what} {verb} {price}; the usual figure is about {story.money(usual)}"


def _recent_spend(story: Story) -> Finding:
    count, total = float(story.facts["session_events"]), story.sum_of("session_amount")
    run = f"{story.events(count)} {within(story.facts['session_seconds'])}"
    sentence = f"{run}, for {story.money(total)} in all; {story.habit()} a time"
    return total, rounded(story.usual("usual_amount") * count), sentence


def _new_flow(story: Story) -> Finding:
    place = "second" if story.facts["flow_events"] else "first"
    kind = story.events(1).removeprefix("1 ")
    sign = " with a negative amount" * (story.amount < 0)
    money_in = f" in {story.currency}" if story.currency else ""
    return story.type or None, None, f"A new kind of event: the {place} {kind}{money_in}{sign}"


def _pace(story: Story) -> Finding:
    count, usual = float(story.facts["run_events"]), round(float(story.facts["usual_run"]), 1)
    run = f"{story.events(count)} {within(story.facts['run_seconds'])}"
    return count, usual, f"{run}, where about {usual:g} in a row would be expected"


def _repeats(story: Story) -> Finding:
    count = float(story.facts["repeats"]) + 1
    return count, 1, f'"{story.item}" came {count:,.0f} times in a row in one session'


def _partner(story: Story) -> Finding:
    return (
        story.counterparty,
        None,
        f'The other party, "{story.counterparty}", has had unlikely events',
    )


def _turnaround(story: Story) -> Finding:
    out, came = abs(story.amount), story.sum_of("inflow")
    sentence = f"{story.money(out)} left the account after at least {story.money(came)} came in"
    return out, 0, f"{sentence}, all {within(story.facts['inflow_seconds'])}"


def _money_out(story: Story) -> Finding:
    times = ceil(story.facts["outs"] - 1e-3)
    often = f"at least {times:,} times" if times > 1 else "at least once"
    return times, 0, f"Money has lately gone back to this player {often}"


def _regularity(story: Story) -> Finding:
    count, gap = float(story.facts["regular_gaps"]) + 2, float(story.facts["gap"])
    sentence = f"{story.events(count)} at a pace too even for a person"
    return count, None, f"{sentence}; the last gap was {counted(gap, 'second')}"


def _sleeplessness(story: Story) -> Finding:
    hours = int(story.facts["seconds_awake"] // HOUR)
    return hours, None, f"Active for {hours:,} hours with no pause of {SLEEP // HOUR} hours"


OF_SIGNAL: dict[int, Callable[[Story], Finding]] = {
    signals.OVER_HABIT: _amount,
    signals.OVER_RECORD: _amount,
    signals.ODD_AMOUNT: _odd_amount,
    signals.OFF_PRICE: _price,
    signals.OVERSPEND: _recent_spend,
    signals.UNDERSPEND: _recent_spend,
    signals.NEW_FLOW: _new_flow,
    signals.BURST: _pace,
    signals.PACE: _pace,
    signals.REPEATS: _repeats,
    signals.PARTNER: _partner,
    signals.TURNAROUND: _turnaround,
    signals.MONEY_OUT: _money_out,
    signals.REGULARITY: _regularity,
    signals.SLEEPLESSNESS: _sleeplessness,
}


def of_new_value(field: str, value: str, before: str | None) -> Finding:
    sentence = f'This player first had {field} "{value}" in the last {NEW_FOR // HOUR} hours'
    return value, before, sentence + (f', after "{before}"' if before else "")


def of_accounts(field: str, value: str, degrees: Record, is_partner: bool) -> Finding:
    count, what = float(degrees["accounts"]), "dealt with" if is_partner else f"used {field}"
    span = within(degrees["accounts_seconds"])
    return count, None, f'{counted(count, "account")} {what} "{value}" {span}'


def of_values(field: str, degrees: Record, is_partner: bool) -> Finding:
    count = float(degrees["values"])
    what = (
        f"dealt with {count:,.0f} others" if is_partner else f"used {count:,.0f} values of {field}"
    )
    return count, None, f"This account {what} {within(degrees['values_seconds'])}"


def of_number(field: str, actual: float, expected: float) -> Finding:
    typical = float(f"{expected:.4g}") if abs(actual - expected) > abs(actual) / 100 else expected
    return (
        actual,
        typical,
        f"Unusual {field}: {actual:,.12g}, where about {typical:,.12g} was expected",
    )


def of_category(field: str, actual: str, likeliest: str | None) -> Finding:
    expected = f', where "{likeliest}" was expected' if likeliest and likeliest != actual else ""
    return actual, likeliest, f'Rare {field} for such an event: "{actual}"{expected}'


def of_risk(field: str, value: str, labels: float) -> Finding:
    what = f'The {field} "{value}"' if field else "This account"
    return labels, 0, f"{what} was part of {counted(labels, 'event')} marked as abuse"


EARLIER_EVENTS: Finding = "unlikely", "ordinary", "This player's earlier events were unlikely too"
NOTHING_ALONE = "Nothing about this event stands out alone"
