"""How soon the console's pages answer over HTTP, with a million alerts stored."""

import argparse
import json
import multiprocessing
import time
from datetime import UTC, datetime
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

from benchmarks.measure import table
from stream_gmm import Engine, Settings
from stream_gmm.consumers.console.recorder import Recorder, replay_store
from stream_gmm.consumers.console.store.database import connect, scalar, transaction
from stream_gmm.consumers.console.store.writing import write_alerts, write_events, write_incidents
from stream_gmm.consumers.console.web.app import serving_console
from stream_gmm.consumers.loop import pump
from stream_gmm.events.durations import DAY
from stream_gmm.simulation import Economy, Gameplay, Profile

SETTINGS = Settings(console={"port": 0}, churn={"horizon_days": 7})
GAME = Profile(gameplay=Gameplay())
AT_ONCE = 5000
REPEATS = 10
OPEN = build_opener(ProxyHandler({})).open


def fill(path, alerts):
    """A simulated month, and then copies of its alerts under new ids.

    A tenth of the copies are one bot's. Each of the others is an incident of its own, which is the
    most that the queue can have to rank.
    """
    engine, outcomes, rng = Engine(SETTINGS), [], np.random.default_rng(0)
    with replay_store(path, "a benchmark") as db:
        batches = (decoded for decoded, _ in Economy(profile=GAME).batches())
        pump(chain(batches, [None]), engine, [Recorder(db, engine, SETTINGS), outcomes.append])
        models = [alert for each in outcomes for v in each.verdicts for alert in v.alerts]
        changes = (change for each in outcomes for change in each.incidents)
        incident = next(each for each in changes if each.kind == "player" and not each.merged_into)
        copies = (copy(n, alert, incident, rng) for n, alert in zip(range(alerts), cycle(models)))
        started = time.process_time()
        while some := list(islice(copies, AT_ONCE)):
            with transaction(db):
                write_alerts(db, [alert for alert, _ in some])
                write_incidents(db, list({each.incident_id: each for _, each in some}.values()))
        print(f"Stored {alerts / (time.process_time() - started):,.0f} alerts a CPU-second.")


def copy(number, alert, incident, rng):
    name, player, event = (f"{key:016x}" for key in rng.integers(2**63, size=3))
    if number % 10 == 0:
        name = player = "bot"
    when = datetime.fromtimestamp(alert.timestamp.timestamp() + rng.uniform(0, 60 * DAY), UTC)
    dollars = rng.lognormal(3, 1.5)
    ids = {"alert_id": event, "event_id": event, "incident_id": name, "player_id": player}
    facts = {"start": when, "end": when, "at_stake": dollars, "priority": dollars}
    facts |= {"incident_id": name, "player_ids": [player], "summary": alert.summary}
    return (
        alert.model_copy(update=ids | {"timestamp": when, "partition": 1, "offset": number}),
        incident.model_copy(update=facts | {"p_value": alert.p_value, "revision": number}),
    )


def requests(path):
    with connect(path) as db:
        largest = "SELECT incident_id FROM incidents WHERE kind = ? ORDER BY urgency DESC"
        ring, economy = (scalar(db, largest, kind) for kind in ("ring", "economy"))
        busiest = """SELECT value, incident_id FROM mentions JOIN incidents USING (incident_id)
            JOIN (SELECT player, count(*) AS events FROM events GROUP BY 1) ON player = value
            WHERE member AND kind = 'player' ORDER BY events DESC, start DESC"""
        player, incident = db.execute(busiest).fetchone()
    return {
        "The queue": "/",
        "Its 10,000th page": "/?page=10000",
        "Filters that few incidents pass": "/?kind=ring&at_least=1&sort=latest&verdict=all",
        "Filters that none pass": "/?at_least=1e12",
        "Incidents judged honest": "/?verdict=honest",
        "One day": "/?since=2026-04-20&until=2026-04-20",
        "All before a day, of which there are few": "/?until=2026-03-02",
        "Search for a player": f"/?q={player}",
        "Search for a common word": "/?q=usually",
        "An incident of the busiest flagged player": f"/incidents/{incident}",
        "An incident with a tenth of all alerts": "/incidents/bot?alerts_page=5000",
        "A ring": f"/incidents/{ring}?kind=ring",
        "An economy incident": f"/incidents/{economy}",
        "A player": f"/player?id={player}",
        "The queue as JSON": "/api/incidents",
        "A verdict on a tenth of all alerts": "/api/incidents/bot/verdict",
    }


def milliseconds(url):
    """The median processor time, and the median and the worst time by the clock."""
    body = json.dumps({"verdict": "abuse"}).encode() if url.endswith("/verdict") else None
    processor, clock = [], []
    for _ in range(REPEATS):
        spent, started = time.process_time(), time.perf_counter()
        OPEN(Request(url, body, {"Content-Type": "application/json"})).read()
        processor.append(1000 * (time.process_time() - spent))
        clock.append(1000 * (time.perf_counter() - started))
    return f"{median(processor):.0f}", f"{median(clock):.0f} / {max(clock):.0f}"


def backlog(path, started):
    """Store events as fast as they can be made, as the console does when it catches up."""
    with connect(path, bulk=True) as db:
        for decoded, _ in Economy(seed=1, players=50_000, days=None, profile=GAME).batches(2000):
            with transaction(db):
                write_events(db, decoded.events, SETTINGS)
            started.set()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alerts", type=int, default=1_000_000)
    parser.add_argument("--store", type=Path, help="keep the store here, and use it again")
    arguments, processes = parser.parse_args(), multiprocessing.get_context("spawn")
    with TemporaryDirectory() as folder:
        path = arguments.store or Path(folder, "console.db")
        if not path.exists():
            fill(path, arguments.alerts)
        print(f"The store takes {path.stat().st_size / 1e9:.1f} GB.\n")
        pages, started = requests(path), processes.Event()
        with serving_console(path, SETTINGS.console) as url:
            processor, idle = zip(
                *(milliseconds(url + each) for each in pages.values()), strict=True
            )
            processes.Process(target=backlog, args=(path, started), daemon=True).start()
            started.wait()
            busy = [milliseconds(url + each)[1] for each in pages.values()]
        for child in multiprocessing.active_children():
            child.kill()
    headers = ["Milliseconds", "Processor", "Clock, median / worst", "While storing a backlog"]
    table(headers, zip(pages, processor, idle, busy, strict=True))


if __name__ == "__main__":
    main()
