"""Incidents and alerts made to order, and a console over them."""

from datetime import UTC, datetime
from pathlib import Path

from stream_gmm.consumers.console.store import writing
from stream_gmm.consumers.console.store.database import connect, prepare, transaction
from stream_gmm.consumers.console.web.app import create_app
from stream_gmm.detection.alerts import Alert
from stream_gmm.incidents.incident import Incident
from stream_gmm.settings import Settings
from support.batches import START, make_events


def at(seconds):
    return datetime.fromtimestamp(START + seconds, UTC)


def make_incident(name, player="ann", *, dollars=100, start=0, end=None, **fields):
    money = {"currency": "USD", "money_in": dollars, "money_out": 0, "traded": 0}
    usual = {
        "incident_id": name,
        "kind": "player",
        "open": False,
        "start": at(start),
        "end": at(start if end is None else end),
        "players": len(fields.get("player_ids", [player])),
        "alerts": 1,
        "summary": f"Purchase of {dollars} USD",
        "at_stake": dollars,
        "priority": dollars,
        "money": [money],
        "p_value": 1e-6,
        "player_ids": [player],
        "alert_ids": [],
    }
    return Incident(**usual | fields)


def make_movement(*amounts, **fields):
    """A flow whose amount is usually 120, with these amounts in spans of ten minutes."""
    series = [
        {"start": at(n * 600), "end": at(n * 600 + 600), "events": 9, "actual": a, "expected": 120}
        for n, a in enumerate(amounts)
    ]
    flow = {"type": "reward", "currency": "GOLD", "item": "chest", "role": "source"}
    sums = {"measure": "amount", "players": 9, "total": 1, "series": series}
    return flow | sums | series[-1] | fields


def make_alert(incident, player="ann", *, offset=0, time=None, text="Far too much", **fields):
    """By default it is `offset` seconds after the start."""
    reasons = [
        {"feature": feature, "share": share, "actual": 1, "typical": 1, "text": sentence}
        for feature, share, sentence in [
            ("amount", 0.7, text),
            ("pace", 0.28, "Far too often"),
            ("country", 0.02, "Far from home"),
        ]
    ]
    usual = {
        "alert_id": f"alert-{offset}",
        "incident_id": incident,
        "event_id": f"event-{offset}",
        "player_id": player,
        "timestamp": at(offset if time is None else time),
        "type": "purchase",
        "amount": 100,
        "currency": "USD",
        "score": 10,
        "p_value": 1e-6,
        "summary": text,
        "reasons": reasons,
        "partition": 0,
        "offset": offset,
        "expected": [{"weight": 1, "median": 5, "log_deviation": 0.5}],
    }
    return Alert(**usual | fields)


class Console:
    """A store, and a client that calls the web application with no socket between."""

    def __init__(self, path: Path, **settings):
        prepare(path, "replay")
        self.path, self.settings = path, Settings(console=settings)
        self.client = create_app(path, self.settings.console).test_client()

    def add(self, *records):
        """Incidents, alerts and feedback, one at a time in this order."""
        writers = {Incident: writing.write_incidents, Alert: writing.write_alerts}
        with connect(self.path, bulk=True) as db, transaction(db):
            for record in records:
                writers.get(type(record), writing.write_feedback)(db, [record])

    def add_events(self, size=None, **columns):
        with connect(self.path, bulk=True) as db, transaction(db):
            writing.write_events(db, make_events(size, **columns), self.settings)

    def get(self, path, **query):
        """The JSON of an address, whose page must also be drawn without error."""
        page, data = (self.client.get(f"{p}{path}", query_string=query) for p in ("", "/api"))
        assert page.status_code == data.status_code == 200, data.text
        return data.json

    def queue(self, **query):
        return [
            each["incident_id"] for each in self.get("/incidents", **query)["incidents"]["items"]
        ]

    def judge(self, incident, verdict, **fields):
        body = {"verdict": verdict, **fields}
        answer = self.client.post(f"/api/incidents/{incident}/verdict", json=body)
        assert answer.status_code == 200, answer.text
        return answer.json
