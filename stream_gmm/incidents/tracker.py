"""The engine's part that follows the economy and gives every alert its incident."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..columns.arrays import Floats, Keys, State
from ..columns.lazy import Lazy
from ..detection.alerts import Alert, Reason
from ..detection.verdicts import Verdicts
from ..events.durations import HOUR
from ..segments.watermarks import checked_times
from ..settings import Settings
from . import watermark
from .case import Case, hexadecimal
from .cases import Cases
from .counts import IncidentCounts
from .economy.monitor import EconomyMonitor, Observation, Signal
from .economy.tables import CROWD
from .entry import SHORTFALL, Entry, entries
from .grouping import Flag, Grouping
from .incident import Incident
from .movements import Movements, Note, movement_key


class IncidentTracker:
    """Its model is what workers tell each other: the movements that each suspects or has open."""

    def __init__(self, settings: Settings) -> None:
        self._currencies, self._has_time = settings.currencies, bool(settings.events.time)
        self._monitor = EconomyMonitor(settings)
        self._watermark = np.zeros(1, watermark.WATERMARK)
        self._cases = Cases()
        self._movements = Movements(self._cases)
        self._grouping = Grouping(self._cases, settings.events)
        self._reports: dict[str, State] = {}

    def observe(self, verdicts: Verdicts) -> Verdicts:
        """Give the verdicts with each alert's incident. With no times, an event takes a second."""
        cases, events = self._cases, verdicts.events
        if self._has_time:
            now, retreats = watermark.follow(
                self._watermark, checked_times(events), events.player.keys
            )
        else:
            now, retreats = cases.now + np.arange(1.0, len(events) + 1), []
        cases.drop_unread()
        seen = self._monitor.observe(events, now)
        if len(seen.notes) or len(verdicts.alerts) or retreats:
            incidents = self._group(verdicts, seen, now, retreats)
            alerts = _in_incidents(verdicts.alerts, incidents)
            verdicts = replace(verdicts, alerts=alerts, incidents=incidents)
        cases.advance(now.item(-1))
        if not all(map(self._is_recent, self._reports.values())):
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

    def _group(
        self, verdicts: Verdicts, seen: Observation, now: Floats, retreats: list[int]
    ) -> Keys:
        """Take the noted and the flagged events in order, so that batches do not matter."""
        events, cases = verdicts.events, self._cases
        notes: dict[int, list[Note]] = {}
        for note in map(Note._make, seen.notes.tolist()):
            notes.setdefault(note.event, []).append(note)
        flags = {flag.event: flag for flag in _flags(verdicts, seen)}
        places = sorted(notes.keys() | flags.keys() | set(retreats))
        incidents: list[int] = []
        peaks: dict[int, tuple[Case, int]] = {}
        chosen = entries(events, np.array(places), seen.usual, self._currencies)
        for place, entry in zip(places, chosen, strict=True):
            cases.advance(now.item(place))
            flow, counted, moved = seen.series.item(place, 0), None, None
            for note in notes.get(place, ()):
                if case := self._movements.note(note, entry, events, flow, counted):
                    counted = case
                    # A crowd on a whole flow explains no alert: most of its events are ordinary.
                    if not moved and (note.measure, note.series) != (CROWD, flow):
                        moved = case
            if flag := flags.get(place):
                if not moved and seen.moving[place]:
                    moved = cases.find(flag.series)[0]
                case = self._grouping.place(flag, entry, events, moved, counted)
                if case.kind == "player" and (flag.p_value < case.p_value or case.alerts == 1):
                    peaks[case.id] = case, len(incidents)
                if flag.feature == "price" and case.kind != "economy":
                    case.add_money(
                        entry, SHORTFALL, _shortfall(verdicts.main_reasons[len(incidents)], entry)
                    )
                case.p_value = min(case.p_value, flag.p_value)
                incidents.append(case.id)
        for case, alert in peaks.values():
            case.reason = verdicts.main_reasons[alert].text
        return np.array(incidents, np.uint64)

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
        }
        return {"reports": self._reports | {str(self._monitor.first_partition): own}}

    def adopt(self, model: State) -> None:
        """Reports are not replaced but heard: the latest of each worker, while it is recent."""
        own = str(self._monitor.first_partition)
        reports = sorted(
            [*self._reports.items(), *model.get("reports", {}).items()],
            key=lambda each: each[1]["time"],
        )
        self._reports = {
            worker: report
            for worker, report in reports
            if worker != own and self._is_recent(report)
        }
        signals = [Signal(*each) for it in self._reports.values() for each in it["signals"]]
        self._monitor.hear(signals, self._cases.now)
        self._movements.hear(
            [movement_key(signal.series, signal.measure) for signal in signals],
            [(key, case_id) for it in self._reports.values() for key, case_id in it["incidents"]],
        )

    def _is_recent(self, report: State) -> bool:
        return bool(abs(report["time"] - self._cases.now) < HOUR)

    def merge(self, model: State, share: float) -> None:
        self.adopt(model)

    def state(self) -> State:
        return {
            "watermark": self._watermark.copy(),
            "monitor": self._monitor.state(),
            "cases": self._cases.state(),
            "movements": self._movements.state(),
            "reports": self._reports.copy(),
        }

    def restore(self, state: State) -> None:
        self._watermark = state["watermark"].copy()
        self._monitor.restore(state["monitor"])
        self._reports = dict(state["reports"])

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        """Take over the incidents that began on these partitions."""
        self._monitor.absorb(state["monitor"], partitions)
        self._cases.absorb(state["cases"], partitions)
        self._movements.absorb(state["movements"], partitions)


def _shortfall(reason: Reason, entry: Entry) -> float:
    """How much less than the item's usual price changed hands."""
    usual = reason.typical if reason.feature == "price" else None
    return max(usual * entry.quantity - entry.amount, 0) if isinstance(usual, float) else 0.0


def _flags(verdicts: Verdicts, seen: Observation) -> Iterator[Flag]:
    events, places = verdicts.events, np.flatnonzero(verdicts.flagged)
    links = [column.keys[places].tolist() for column in events.links]
    return map(
        Flag,
        places.tolist(),
        verdicts.alert_ids.tolist(),
        verdicts.p_value[places].tolist(),
        verdicts.features,
        verdicts.shared.tolist(),
        seen.series[places, 1].tolist(),
        events.counterparty.keys[places].tolist(),
        zip(*links, strict=True) if links else [()] * len(places),
    )


def _in_incidents(alerts: Sequence[Alert], incidents: Keys) -> Lazy[Alert]:
    def alert(place: int) -> Alert:
        built = alerts[place]
        built.incident_id = hexadecimal(incidents.item(place))
        return built

    return Lazy(len(incidents), alert)
