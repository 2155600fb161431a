"""The engine's part that follows the economy and gives every alert its incident."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress, starmap

import numpy as np

from ..columns.arrays import Keys, Rows, State
from ..columns.lazy import Lazy
from ..detection.alerts import Alert, Reason
from ..detection.verdicts import Verdicts
from ..settings import Settings
from .case import Case, hexadecimal
from .cases import Cases
from .counts import IncidentCounts
from .economy.monitor import EconomyMonitor, Signal
from .entry import SHORTFALL, entries, flags
from .grouping import Grouping
from .incident import Incident
from .item_alerts import ItemAlerts
from .movements import Movements, Note, movement_key
from .reports import Reports


class IncidentTracker:
    """Its model is the reports that workers give each other."""

    def __init__(self, settings: Settings) -> None:
        self._currencies = settings.currencies
        self._monitor = EconomyMonitor(settings)
        self._cases = Cases()
        self._movements = Movements(self._cases)
        self._item_alerts = ItemAlerts(settings.detection.alert_rate)
        self._grouping = Grouping(self._cases, settings.events)
        self._reports = Reports()

    def observe(self, verdicts: Verdicts) -> Verdicts:
        """Give the verdicts with each alert's incident."""
        incidents: list[int] = []
        for readings, notes in self._monitor.observe(verdicts.events, verdicts.flagged):
            if len(readings := self._without_idle_gifts(readings)):
                self._group(verdicts, readings, notes, incidents)
        if incidents:
            keys = np.array(incidents, np.uint64)
            alerts = _in_incidents(verdicts.alerts, keys)
            verdicts = replace(verdicts, alerts=alerts, incidents=keys)
        self._cases.advance(now := self._monitor.now)
        if not self._reports.are_recent(now):
            self.adopt({})
        return verdicts

    def changes(self, everything: bool = False) -> list[Incident]:
        """The incidents that have opened, grown or closed since the last call.

        At the end of a log, ask for `everything`: it adds all that are still open.
        """
        return self._cases.changes(everything)

    def open(self) -> list[Incident]:
        return [case.published() for case in self._cases]

    def counts(self) -> IncidentCounts:
        cases = self._cases
        kinds = Counter(case.kind for case in cases)
        return IncidentCounts(cases.opened.copy(), cases.became_major.copy(), kinds)

    def _without_idle_gifts(self, readings: Rows) -> Rows:
        """A gift matters only if its player may have an open incident by then."""
        players = readings["player"].tolist()
        suspects = self._cases.known(players).union(compress(players, readings["flagged"].tolist()))
        is_suspect = np.fromiter(map(suspects.__contains__, players), np.bool_, len(players))
        return readings.compress(readings["is_needed"] | is_suspect)

    def _group(self, verdicts: Verdicts, readings: Rows, noted: Rows, incidents: list[int]) -> None:
        """Add each alert's incident. Events are taken in order, so that batches do not matter."""
        events, cases, grouping = verdicts.events, self._cases, self._grouping
        cases.drop_unread()
        notes_at: dict[int, list[Note]] = defaultdict(list)
        for note in starmap(Note, noted.tolist()):
            notes_at[note.event].append(note)
        flag_at = {flag.event: flag for flag in flags(verdicts, readings, len(incidents))}
        peaks: dict[int, tuple[Case, int]] = {}
        for entry, place, now, flow, is_gift in zip(
            entries(events, readings["place"], readings["usual"], self._currencies),
            *(readings[name].tolist() for name in ("place", "now", "flow", "is_gift")),
            strict=True,
        ):
            cases.advance(now)
            flag, notes, usual = flag_at.get(place), notes_at.get(place), 0.0
            moved = counted = None
            if flag and flag.feature == "price":
                usual = _usual_price(verdicts.main_reasons[len(incidents)])
            if flag and (usual or (flag.feature == "repeats" and not flag.moving)):
                is_new = not grouping.own(entry)
                notes = self._item_alerts.amend(notes or [], flag, entry, usual, now, is_new)
            if notes:
                moved, counted = self._movements.follow(notes, entry, events, flow)
            if is_gift:
                grouping.follow_gift(entry, events, place)
            if not flag:
                continue
            if flag.moving and not moved:
                moved = cases.find(flag.series)[0]
            case = grouping.place(flag, entry, events, moved, counted)
            if usual and case.kind != "economy":
                case.add_money(entry, SHORTFALL, max(usual * entry.quantity - entry.amount, 0))
            if flag.p_value < case.p_value or case.alerts == 1:
                case.p_value = min(case.p_value, flag.p_value)
                peaks[case.id] = case, len(incidents)
            incidents.append(case.id)
        for case, alert in peaks.values():
            if case.kind == "player":
                case.reason = verdicts.main_reasons[alert].text

    def forget(self, keys: Keys) -> None:
        """Drop these players' own incidents, and take them out of all others."""
        self._monitor.forget(keys)
        self._movements.forget(set(keys.tolist()))
        self._cases.forget(set(keys.tolist()))

    def model(self) -> State:
        now = self._cases.now
        own = {
            "time": now,
            "signals": list(map(list, self._monitor.signals(now))),
            "incidents": list(map(list, self._movements.incident_ids())),
            "rings": self._cases.ring_counts(),
        }
        return {"reports": self._reports.latest | {str(self._monitor.first_partition): own}}

    def adopt(self, model: State) -> None:
        """Add the model's reports to those that are known, and act on all of them."""
        reports, now = self._reports, self._cases.now
        reports.add(model.get("reports", {}), str(self._monitor.first_partition), now)
        signals = list(starmap(Signal, reports.all_of("signals")))
        self._monitor.hear(signals, now)
        self._movements.hear(
            [movement_key(signal.series, signal.measure) for signal in signals],
            list(map(tuple, reports.all_of("incidents"))),
        )
        self._cases.hear_of_rings(reports.all_of("rings"))

    def merge(self, model: State, share: float) -> None:
        self.adopt(model)

    def state(self) -> State:
        return {
            "monitor": self._monitor.state(),
            "cases": self._cases.state(),
            "movements": self._movements.state(),
            "reports": self._reports.latest.copy(),
            "item_alerts": self._item_alerts.state(),
        }

    def restore(self, state: State) -> None:
        self._monitor.restore(state["monitor"])
        self._reports.restore(state["reports"])
        self._item_alerts.restore(state["item_alerts"])

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        """Take over the incidents that began on these partitions."""
        self._monitor.absorb(state["monitor"], partitions)
        self._cases.absorb(state["cases"], partitions)
        self._movements.absorb(state["movements"], partitions)


def _usual_price(reason: Reason) -> float:
    """In the event's currency, or 0 if the reason names none."""
    usual = reason.typical
    return usual if reason.feature == "price" and isinstance(usual, float) and usual > 0 else 0.0


def _in_incidents(alerts: Sequence[Alert], incidents: Keys) -> Lazy[Alert]:
    def alert(place: int) -> Alert:
        built = alerts[place]
        built.incident_id = hexadecimal(incidents.item(place))
        return built

    return Lazy(len(incidents), alert)
