"""What a replay found, in words or as JSON."""

import json
import time
from dataclasses import asdict
from heapq import nlargest
from typing import Any

from stream_gmm.incidents.incident import Incident, urgency
from stream_gmm.monitoring.backtest import Backtest, BacktestResult
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.monitoring.status import Status
from stream_gmm.monitoring.tally import Tally
from stream_gmm.segments.descriptions import Segment

from .logging import printable

_SHOWN = 5
_CANDIDATES = 100
"""More incidents are kept than are shown, since a ring may later absorb many of them."""


class Summary:
    """A sink. It keeps the counts, and the worst incidents."""

    def __init__(self, backtest: Backtest | None) -> None:
        self._tally = Tally()
        self._backtest = backtest
        self._worst: list[Incident] = []
        self._started = time.perf_counter()

    def __call__(self, outcome: Outcome) -> None:
        self._tally(outcome)
        if outcome.incidents:
            latest = {(it.incident_id, it.part): it for it in (*self._worst, *outcome.incidents)}
            standing = (it for it in latest.values() if not it.merged_into)
            self._worst = nlargest(_CANDIDATES, standing, urgency)

    def as_json(self, status: Status) -> str:
        tally = self._tally
        summary: dict[str, Any] = {
            **vars(tally),
            "rejected": tally.rejected.total(),
            "rejected_by_reason": tally.rejected,
            "players": status.players,
            "evictions": status.evictions,
            "currency": status.unit.name or None,
            "unsure_types": status.unsure_types,
            "unrated_currencies": status.unrated_currencies,
            "churn_rate": status.churn_rate,
            "segments": [asdict(segment) for segment in status.segments],
            "seconds": round(time.perf_counter() - self._started, 3),
        }
        if self._backtest:
            figures = vars(self._backtest.result())
            summary["backtest"] = {name: each for name, each in figures.items() if name != "curve"}
        return json.dumps(summary, indent=2)

    def as_text(self, status: Status) -> str:
        segments = sorted(status.segments, key=lambda segment: -segment.spend)[:_SHOWN]
        sections = {
            f"Read {self._tally.read:,} records in {time.perf_counter() - self._started:.1f} s": (
                _counts(self._tally, status)
            ),
            "Money": _money(status),
            "Against the labels": _figures(self._backtest.result()) if self._backtest else [],
            "Worst incidents": [_incident(each) for each in self._worst[:_SHOWN]],
            "Segments that spend most": [_segment(segment) for segment in segments],
            "Churn": _churn(status),
        }
        return "\n\n".join(
            "\n  ".join(map(printable, [title, *lines]))
            for title, lines in sections.items()
            if lines
        )


def _counts(tally: Tally, status: Status) -> list[str]:
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in tally.rejected.most_common())
    rows = [
        ("judged", tally.judged, f"from {status.players:,} players" if status.players else ""),
        ("flagged", tally.flagged, f"{tally.flagged / max(tally.judged, 1):.2%} of those judged"),
        ("rejected", tally.rejected.total(), reasons),
    ]
    occasional = [
        ("duplicates", tally.duplicates, "counted before, or erased"),
        ("skipped", tally.skipped, "left out by the filter"),
        ("evicted", status.evictions, "idle players forgotten; see players.max_players"),
    ]
    rows += [row for row in occasional if row[1]]
    return [f"{name:10} {count:>11,}  {note}".rstrip() for name, count, note in rows]


def _money(status: Status) -> list[str]:
    paid = sum(each.paid for each in status.segments)
    returned = sum(each.returned for each in status.segments)
    unit, about = status.unit.name, "about " * any(each.estimated for each in status.segments)
    into, out = (f"{about}{total:,.2f} {unit}".strip() for total in (paid, returned))
    lines = [f"Players paid {into}, and got back {out}"] if paid or returned else []
    if status.unsure_types:
        types = ", ".join(f"{name} ({count:,})" for name, count in status.unsure_types.items())
        lines.append(f"Not in events.roles, so not spend unless the only type: {types}")
    if unrated := [name for name in status.unrated_currencies if name != unit]:
        lines.append(f"Left out of spend, with no rate in currencies.rates: {', '.join(unrated)}")
    return lines


def _churn(status: Status) -> list[str]:
    if status.churn_rate is None:
        return []
    active = sum(each.active_players for each in status.segments)
    at_risk = sum(each.revenue_at_risk or 0 for each in status.segments)
    money = f"{at_risk:,.0f} {status.unit.name}".strip()
    return [
        f"{status.churn_rate:.0%} of {active:,.0f} active players may leave; {money} is at risk"
    ]


def _figures(result: BacktestResult) -> list[str]:
    figures = {
        "ROC-AUC": result.roc_auc,
        "average precision": result.average_precision,
        "precision": result.precision,
        "recall": result.recall,
    }
    lines = [f"{name:17} {value:.3f}" for name, value in figures.items() if value is not None]
    return [*lines, result.caveat or f"{result.abusive:,} events are labelled as abuse"]


def _incident(incident: Incident) -> str:
    when = f"{incident.start:%Y-%m-%d %H:%M}" if incident.start else ""
    if incident.kind != "player":
        return "  ".join(filter(None, [when, incident.kind, incident.summary]))
    more = f"({incident.alerts:,} alerts)" if incident.alerts > 1 else ""
    return "  ".join(filter(None, [when, *incident.player_ids, incident.summary, more]))


def _segment(segment: Segment) -> str:
    churn = "not known yet" if segment.churn_rate is None else f"{segment.churn_rate:.0%}"
    players = f"{'~' * segment.estimated}{segment.players:,.0f}"
    return f"{players:>9} players, churn {churn}: {segment.description}"
