"""Runs a replay: the engine, and the sinks that the command's options ask for."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded
from stream_gmm.events.durations import DAY
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings

from ..logs.feedback import FeedbackSchedule, read_feedback
from ..logs.pacing import paced
from ..loop import pump
from ..sinks.files import AlertFile, RejectFile
from ..sinks.incident_file import IncidentFile
from ..sinks.reject_log import RejectLog
from ..sinks.summary import Summary

_FILES: dict[str, Callable[[BinaryIO], Sink]] = {
    "alerts": AlertFile,
    "incidents": IncidentFile,
    "rejects": RejectFile,
}


def replay(batches: Iterator[Decoded], arguments: argparse.Namespace, settings: Settings) -> None:
    engine = _engine(arguments, settings)
    # A wrong log fails at its first batch, before any output is overwritten.
    source: Iterable[Decoded] = chain([next(batches)], batches)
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
        from ..sinks.replay_snapshot import ReplaySnapshot

        trial = bool(arguments.from_snapshot)
        sinks.append(snapshot := ReplaySnapshot(arguments.snapshots, engine, settings, trial))

    with ExitStack() as opened:
        for name, sink in _FILES.items():
            if path := getattr(arguments, name):
                sinks.append(sink(opened.enter_context(path.open("wb"))))
        if arguments.scores:
            from ..sinks.score_file import ScoreFile

            sinks.append(ScoreFile(opened.enter_context(arguments.scores.open("wb"))))
        if arguments.report:
            from ..sinks.report_file import report_file

            report = report_file(arguments.report, engine, settings, names, backtest)
            sinks.append(opened.enter_context(report))
        if arguments.console:
            from ..console.recorder import Recorder, replay_store

            db = opened.enter_context(replay_store(arguments.console, f"a replay of {names}"))
            sinks.append(Recorder(db, engine, settings))
        if arguments.speed:
            from ..http import Monitor

            sinks.append(monitor := opened.enter_context(Monitor(settings)))
            monitor.show(engine)
            source = paced(source, arguments.speed, monitor.beat)
        pump(chain(schedule.follow(source) if schedule else source, [None]), engine, sinks)

    status = engine.status(thorough=True)
    if arguments.players:
        from ..sinks.player_export import write_players

        with arguments.players.open("w", encoding="utf-8", newline="") as file:
            write_players(engine, file)
    if arguments.snapshots:
        print(snapshot.save(), file=sys.stderr)
    print(summary.as_json(status) if arguments.json else summary.as_text(status))


def _engine(arguments: argparse.Namespace, settings: Settings) -> Engine:
    if not arguments.from_snapshot:
        return Engine(settings)
    from stream_gmm.snapshots import SnapshotStore, open_snapshot

    store = SnapshotStore(arguments.snapshots or settings.snapshots.directory, writable=False)
    if not any(arguments.from_snapshot in (each.id, "latest") for each in store.headers()):
        store = SnapshotStore(settings.snapshots.directory, writable=False)
    return open_snapshot(store, store.find(arguments.from_snapshot), settings)
