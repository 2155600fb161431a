"""Turns the economy monitor's notes into incidents: one for an exploit, and one for a sale."""

import math
from collections import deque
from collections.abc import Collection, Iterable
from statistics import median

import msgspec

from ..columns.arrays import State
from ..events.batch import EventBatch
from ..events.durations import DAY, HOUR
from ..events.roles import Role
from .case import Case
from .cases import Cases, key_of
from .economy.tables import CHEAPER, CROWD
from .entry import SHORTFALL, Entry
from .parameters import MOST_SUSPECTS
from .recurrence import Recurrence
from .severity import (
    escalates,
    explains,
    has_enough_players,
    is_no_sale,
    is_severe,
    may_be_a_sale,
)
from .tally import Departure, MovementTally

_MOST_SUSPECTED = 256
"""How many movements that are not yet certain keep their first events, which are `suspects`."""
_ESCALATED = 8
"""Takes the place of the measure in the key of an exploit on an item that is already on sale."""


class Note(msgspec.Struct, gc=False):
    """One record of the monitor's `NOTE`."""

    event: int
    series: int
    measure: int
    level: int = 0
    least: int = -1
    since: float = 0.0
    actual: float = 0.0
    expected: float = 1.0
    excess: float = 0.0
    score: float = 0.0
    unmoved: int = 0


def movement_key(series: int, measure: int) -> int:
    return series ^ (measure + 1)


class Movements:
    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        self._recurrence = Recurrence()
        self._suspects: dict[int, deque[Departure]] = {}
        self._elsewhere: dict[int, int] = {}
        """The movements that other workers suspect, each with its incident's id once it has one."""

    def follow(
        self, notes: list[Note], entry: Entry, events: EventBatch, flow: int
    ) -> tuple[Case | None, Case | None]:
        """Give the incident that may explain an alert on the event, and the last to count it."""
        moved = counted = None
        for note in notes:
            if case := self._note(note, entry, events, flow, counted):
                counted = case
                # A crowd on a whole flow explains no alert: most of its events are ordinary.
                if not moved and (note.measure, note.series) != (CROWD, flow):
                    moved = case
        return moved, counted

    def _note(
        self, note: Note, entry: Entry, events: EventBatch, flow: int, counted: Case | None
    ) -> Case | None:
        """Give the incident that the event takes part in. It is already in `counted`."""
        departure = self._departure(note, entry, events)
        key = movement_key(note.series, note.measure)
        if note.least < 0:
            self._suspect(key, departure)
            return None
        case = self._cases.find(key)[0]
        if case and escalates(note.excess, case.movements.get(key)):
            key, note.since = movement_key(key, _ESCALATED), self._cases.now
            case = self._cases.find(key)[0]
        if case:
            if (tally := case.movements.get(key)) and tally.may_be_a_sale:
                tally.may_be_a_sale = not is_no_sale(case, tally, note.unmoved)
            return self._add(case, key, note.series, departure, with_money=case is not counted)
        if not (first := self._enough(key, note, self._suspect(key, departure))):
            return None
        case = self._open(key, note, first, events, flow)
        is_new = len(case.movements) == 1
        for each in first:
            # In an incident that was already open, they may have been counted for a crowd.
            with_money = is_new or (each is departure and case is not counted)
            self._add(case, key, note.series, each, with_money)
        if note.series != flow:
            self._take_in_earlier_alerts(case, note.series)
        return case

    def _take_in_earlier_alerts(self, case: Case, item: int) -> None:
        """Those on an item from before its movement was certain, if the movement explains them."""
        for own in self._cases:
            is_explained = own.only_amounts or (case.is_exploit and not own.has_routine_alert)
            if own.kind == "player" and own.subject == item and is_explained:
                self._cases.merge(own, case, with_money=own.players.keys().isdisjoint(case.players))

    def _departure(self, note: Note, entry: Entry, events: EventBatch) -> Departure:
        if abs(entry.time - self._cases.now) > DAY:
            entry = msgspec.structs.replace(entry, time=self._cases.now)
        figures = note.level, note.actual, note.expected, note.excess
        return Departure(entry, self._cases.now, events.item[note.event], *figures)

    def _enough(self, key: int, note: Note, suspects: Iterable[Departure]) -> list[Departure]:
        """The events with which a movement began, once enough players are among them."""
        since = note.since - HOUR * (note.measure != CROWD)
        first = [it for it in suspects if it.level >= note.least and it.now >= since]
        corroborated = key in self._elsewhere
        return first if first and (corroborated or has_enough_players(note.measure, first)) else []

    def _open(
        self, key: int, note: Note, first: list[Departure], events: EventBatch, flow: int
    ) -> Case:
        del self._suspects[key]
        role, latest = Role(events.role.item(note.event)), first[-1]
        tally = MovementTally(
            measure=note.measure,
            type=events.type[note.event],
            item=latest.item if all(it.item == latest.item for it in first) else "",
            of_flow=note.series == flow,
            role=role.name.lower() if role else "",
            currency=latest.entry.currency,
            scale=latest.entry.scale,
            excess=median(it.excess for it in first),
        )
        earlier = self._recurrence.earlier_incident(key, first[0].now)
        tally.is_severe = not earlier and is_severe(tally, first)
        tally.may_be_a_sale = tally.is_severe and may_be_a_sale(tally, latest.entry.direction)
        case = self._case_for(key, tally, first[0].entry, note.series, flow, earlier)
        self._recurrence.add(key, first[0].now, case.id)
        case.add_movements({key: tally})
        case.p_value = min(case.p_value, math.exp(-note.score))
        for subject in (key, note.series, flow):
            self._cases.bind(subject, case)
        return case

    def _suspect(self, key: int, departure: Departure) -> deque[Departure]:
        suspects = self._suspects.pop(key, None) or deque(maxlen=MOST_SUSPECTS)
        while suspects and suspects[0].now < self._cases.now - DAY:
            suspects.popleft()
        suspects.append(departure)
        self._suspects[key] = suspects
        if len(self._suspects) > _MOST_SUSPECTED:
            del self._suspects[next(iter(self._suspects))]
        return suspects

    def _case_for(
        self,
        key: int,
        tally: MovementTally,
        first: Entry,
        series: int,
        flow: int,
        earlier: int | None,
    ) -> Case:
        """The open incident that explains a new movement, or else a new one."""
        cases = self._cases
        if announced := self._elsewhere.get(key):
            return cases.start(announced, "economy", first)
        on_series, on_flow = cases.find(series)[0], cases.find(flow)[0]
        if on_series and (
            not tally.is_severe or on_series.is_exploit or on_series.is_about(tally.item)
        ):
            return on_series
        if on_flow and tally.measure == CROWD and tally.of_flow:
            return on_flow
        for case in cases.of_the_economy():
            if explains(case, tally, case is on_flow, cases.now):
                return case
        return cases.start(earlier or key_of(key, int(max(cases.now, 0) // DAY)), "economy", first)

    def _add(
        self, case: Case, key: int, series: int, departure: Departure, with_money: bool
    ) -> Case | None:
        entry, tally = departure.entry, case.movements.get(key)
        if tally and not tally.includes(departure):
            return None
        if tally:
            tally.add(departure)
        if with_money:
            case.add(entry)
        else:
            case.include(entry.player, entry.player_id, entry.time, entry.time)
        if tally and tally.measure == CHEAPER:
            due = departure.expected * entry.scale * entry.quantity
            case.add_money(entry, SHORTFALL, max(due - entry.amount, 0))
        self._cases.touch(case, entry.time)
        own = self._cases.find(entry.player)[0]
        if own and own.kind == "player" and own.subject == series and case.is_exploit:
            self._cases.merge(own, case, with_money=False)
        return case

    def incident_ids(self) -> list[tuple[int, int]]:
        """Each open movement with the id of its incident, for the other workers."""
        return [(key, case.id) for case in self._cases.of_the_economy() for key in case.movements]

    def hear(self, suspected: Collection[int], incident_ids: Collection[tuple[int, int]]) -> None:
        """Where workers have given one movement different ids, all take the lowest."""
        self._elsewhere = dict.fromkeys(suspected, 0) | dict(sorted(incident_ids, reverse=True))
        for key, case_id in self._elsewhere.items():
            own = self._cases.find(key)[0]
            if own and 0 < case_id < own.id:
                self._cases.merge(own, self._cases.start(case_id, "economy", own))

    def forget(self, players: Collection[int]) -> None:
        for key, suspects in self._suspects.items():
            kept = (each for each in suspects if each.entry.player not in players)
            self._suspects[key] = deque(kept, MOST_SUSPECTS)

    def state(self) -> State:
        suspects = [(key, list(each)) for key, each in self._suspects.items()]
        return {
            "recurrence": self._recurrence.state(),
            "suspects": msgspec.to_builtins(suspects),
            "elsewhere": [*self._elsewhere.items()],
        }

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        self._recurrence.absorb(state["recurrence"])
        self._elsewhere |= dict(state["elsewhere"])
        for key, suspects in msgspec.convert(state["suspects"], list[tuple[int, list[Departure]]]):
            kept = (it for it in suspects if partitions is None or it.entry.partition in partitions)
            self._suspects.setdefault(key, deque(maxlen=MOST_SUSPECTS)).extend(kept)
