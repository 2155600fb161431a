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
from .movements import Movements, Note, movement_key
from .price_alerts import PriceAlerts
from .reports import Reports


class IncidentTracker:
    """Its model is the reports that workers give each other."""

    def __init__(self, settings: Settings) -> None:
        self._currencies = settings.currencies
        self._monitor = EconomyMonitor(settings)
        self._cases = Cases()
        self._movements = Movements(self._cases)
        self._price_alerts = PriceAlerts(settings.detection.alert_rate)
        self._grouping = Grouping(self._cases, settings.events)
        self._reports = Reports()

    def observe(self, verdicts: Verdicts) -> Verdicts:
        """Give the verdicts with each alert's incident."""
        readings, notes = self._monitor.observe(verdicts.events)
        if notes is not None or len(verdicts.alert_ids):
            incidents = self._group(verdicts, readings, notes)
            alerts = _in_incidents(verdicts.alerts, incidents)
            verdicts = replace(verdicts, alerts=alerts, incidents=incidents)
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

    def _group(self, verdicts: Verdicts, readings: Rows, noted: Rows | None) -> Keys:
        """Take the noted and the flagged events in order, so that batches do not matter."""
        events, cases, grouping = verdicts.events, self._cases, self._grouping
        cases.drop_unread()
        notes_at: dict[int, list[Note]] = defaultdict(list)
        places = flagged = verdicts.flagged.nonzero()[0]
        gifts: Collection[int] = ()
        if noted is not None:
            for note in starmap(Note, noted.tolist()):
                notes_at[note.event].append(note)
            wanted = verdicts.flagged | readings["retreats"]
            gifts = self._gifts_of_suspects(verdicts, readings)
            wanted[[*notes_at, *gifts]] = True
            places = wanted.nonzero()[0]
        if not len(places):
            return verdicts.incidents
        flag_at = {flag.event: flag for flag in flags(verdicts, flagged, readings)}
        chosen = readings.take(places)
        incidents: list[int] = []
        peaks: dict[int, tuple[Case, int]] = {}
        for place, entry, now, flow in zip(
            places.tolist(),
            entries(events, places, chosen["usual"], self._currencies),
            chosen["now"].tolist(),
            chosen["flow"].tolist(),
            strict=True,
        ):
            cases.advance(now)
            flag, notes, usual = flag_at.get(place), notes_at.get(place), 0.0
            moved = counted = None
            if flag and flag.feature == "price":
                usual = _usual_price(verdicts.main_reasons[len(incidents)])
            if flag and usual:
                is_new = not grouping.own(entry)
                notes = self._price_alerts.amend(notes or [], flag, entry, usual, now, is_new)
            if notes:
                moved, counted = self._movements.follow(notes, entry, events, flow)
            if place in gifts:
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
        return np.array(incidents, np.uint64)

    def _gifts_of_suspects(self, verdicts: Verdicts, readings: Rows) -> set[int]:
        """The places of the gifts whose players may have an open incident by then."""
        places, players = readings["is_gift"].nonzero()[0], verdicts.events.player.keys
        givers = players[places].tolist()
        suspects = self._cases.known(givers) | set(players[verdicts.flagged].tolist())
        return set(compress(places.tolist(), map(suspects.__contains__, givers)))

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
            "price_alerts": self._price_alerts.state(),
        }

    def restore(self, state: State) -> None:
        self._monitor.restore(state["monitor"])
        self._reports.restore(state["reports"])
        self._price_alerts.restore(state["price_alerts"])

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
