"""`stream-gmm replay`: recorded logs through the engine that the daemon runs."""

import argparse
import math
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from stream_gmm.engine import Engine
from stream_gmm.errors import SettingsError
from stream_gmm.events.batch import Decoded
from stream_gmm.events.durations import DAY
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings

from ...logs.feedback import FeedbackSchedule, read_feedback
from ...logs.pacing import paced
from ...logs.source import open_logs
from ...loop import pump
from ...sinks.files import AlertFile, RejectFile
from ...sinks.incident_file import IncidentFile
from ...sinks.reject_log import RejectLog
from ...sinks.summary import Summary

_OUTPUTS = {
    "scores": ("F.csv", "every judged event's score"),
    "alerts": ("F.jsonl", "the alerts, with their reasons"),
    "incidents": ("F.jsonl", "each incident once, as it ended"),
    "rejects": ("F.jsonl", "the rejected records, with their lines and causes"),
    "players": ("F.csv", "each player's segment and churn risk"),
    "report": ("F.html", "a report that opens offline"),
    "console": ("F.db", "all results, for `stream-gmm console F.db` to show"),
}
_FILES: dict[str, Callable[[BinaryIO], Sink]] = {
    "alerts": AlertFile,
    "incidents": IncidentFile,
    "rejects": RejectFile,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="+", metavar="LOG", help="JSON, CSV, Parquet or a dump; - is standard input")
    for name, (metavar, contents) in _OUTPUTS.items():
        add(f"--{name}", type=Path, metavar=metavar, help=f"write {contents}")
    add("--label", metavar="FIELD", help="compare the flags with this field, which marks abuse")
    add("--feedback", type=Path, metavar="F.jsonl", help="apply these verdicts, each at its time")
    late = "learn from each abuse label this long after its event"
    add("--feedback-delay", type=float, metavar="DAYS", help=late)
    add("--json", action="store_true", help="print the summary as JSON")
    add("--speed", type=float, metavar="N", help="play at N times real time, and serve HTTP")
    add("--from-snapshot", metavar="ID", help="go on from this snapshot, or from `latest`")
    add("--snapshots", metavar="DIR", help="save a snapshot here at the end")


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    _check(arguments, settings)
    engine = _engine(arguments, settings)
    source: Iterable[Decoded] = open_logs(arguments.logs, settings, arguments.label)
    if arguments.feedback or arguments.feedback_delay is not None:
        known = read_feedback(arguments.feedback) if arguments.feedback else []
        delay = arguments.feedback_delay and arguments.feedback_delay * DAY
        schedule = FeedbackSchedule(engine, settings.events, known, delay)
    else:
        schedule = None
    backtest = Backtest() if arguments.label else None
    names = ", ".join(Path(log).name for log in arguments.logs)
    summary = Summary(backtest)
    sinks: list[Sink] = [summary, RejectLog(), *filter(None, [backtest])]

    if arguments.snapshots:
        from ...sinks.replay_snapshot import ReplaySnapshot

        trial = bool(arguments.from_snapshot)
        sinks.append(snapshot := ReplaySnapshot(arguments.snapshots, engine, settings, trial))

    with ExitStack() as opened:
        for name, sink in _FILES.items():
            if path := getattr(arguments, name):
                sinks.append(sink(opened.enter_context(path.open("wb"))))
        if arguments.scores:
            from ...sinks.score_file import ScoreFile

            sinks.append(ScoreFile(opened.enter_context(arguments.scores.open("wb"))))
        if arguments.report:
            from ...sinks.report_file import report_file

            report = report_file(arguments.report, engine, settings, names, backtest)
            sinks.append(opened.enter_context(report))
        if arguments.console:
            from ...console.recorder import Recorder, replay_store

            db = opened.enter_context(replay_store(arguments.console, f"a replay of {names}"))
            sinks.append(Recorder(db, engine, settings))
        if arguments.speed:
            from ...http import Monitor

            sinks.append(monitor := opened.enter_context(Monitor(settings)))
            monitor.show(engine)
            source = paced(source, arguments.speed, monitor.beat)
        pump(chain(schedule.follow(source) if schedule else source, [None]), engine, sinks)

    status = engine.status(thorough=True)
    if arguments.players:
        from ...sinks.player_export import write_players

        with arguments.players.open("w", encoding="utf-8", newline="") as file:
            write_players(engine, file)
    if arguments.snapshots:
        print(snapshot.save(), file=sys.stderr)
    print(summary.as_json(status) if arguments.json else summary.as_text(status))


def _check(arguments: argparse.Namespace, settings: Settings) -> None:
    """Find now what would otherwise fail, or do harm, after the whole log has been read."""
    if arguments.speed is not None and not (arguments.speed > 0 and settings.events.time):
        raise SettingsError("--speed takes a number above 0, and needs events.time")
    if arguments.players and not (settings.events.player and settings.events.time):
        raise SettingsError("--players needs events.player and events.time")
    delay, timed = arguments.feedback_delay, settings.events.player and settings.events.time
    if delay is not None and not (0 <= delay < math.inf and arguments.label):
        raise SettingsError("--feedback-delay takes 0 or more days, and needs --label")
    if (arguments.feedback or delay is not None) and not timed:
        raise SettingsError("feedback needs events.player and events.time")
    inputs = [*arguments.logs, arguments.feedback or "-", getattr(arguments, "config", "-")]
    taken = {Path(path).resolve() for path in inputs}
    for name in _OUTPUTS:
        if path := getattr(arguments, name):
            if str(path) == "-":
                raise SettingsError(f"--{name} takes a file; standard output is /dev/stdout")
            if path.resolve() in taken:
                raise SettingsError(f"--{name} would overwrite {path}, which is also in use")
            if path.is_dir() or not path.parent.is_dir():
                raise SettingsError(f"--{name} needs a file in a folder that exists, not {path}")
            taken.add(path.resolve())


def _engine(arguments: argparse.Namespace, settings: Settings) -> Engine:
    if not arguments.from_snapshot:
        return Engine(settings)
    from stream_gmm.snapshots import SnapshotStore, open_snapshot

    store = SnapshotStore(arguments.snapshots or settings.snapshots.directory, writable=False)
    if not any(arguments.from_snapshot in (each.id, "latest") for each in store.headers()):
        store = SnapshotStore(settings.snapshots.directory, writable=False)
    return open_snapshot(store, store.find(arguments.from_snapshot), settings)
