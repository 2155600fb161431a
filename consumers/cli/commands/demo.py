"""`stream-gmm demo`: a simulated month, with no broker."""

import argparse
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np

from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded
from stream_gmm.events.durations import DAY
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings
from stream_gmm.settings.events import EventSettings
from stream_gmm.simulation import Economy, Gameplay, Profile

from ...logs.pacing import paced
from ...loop import pump
from ...sinks.report_file import report_file
from ...sinks.summary import Summary

_PLAYERS, _DAYS = 2000, 31
_HORIZON_DAYS = 7
"""Short enough for the month to show churn."""
_DAYS_AT_ONCE = 14
_LIVE_SPEED = 3600
_REPORT = Path("stream-gmm-demo.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--live", action="store_true", help="keep going at an hour a second, and serve the console"
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="F.html",
        help=f"where to write the report (default: {_REPORT}; with --live, nowhere)",
    )


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    # The simulator's events have the default fields, whatever the user's own have.
    churn = settings.churn
    if "horizon_days" not in churn.model_fields_set:
        churn = churn.model_copy(update={"horizon_days": _HORIZON_DAYS})
    settings = settings.model_copy(update={"events": EventSettings(), "churn": churn})
    if arguments.live:
        _live(settings, arguments.report)
    else:
        _month(settings, arguments.report or _REPORT)


def _month(settings: Settings, path: Path) -> None:
    engine, backtest = Engine(settings), Backtest()
    summary = Summary(backtest)
    with report_file(path, engine, settings, "a simulated month", backtest) as report:
        pump(chain(_events(_DAYS), [None]), engine, [backtest, summary, report])
    print("A simulated month of a game's economy. The engine never sees which events are abuse.")
    print(f"\n{summary.as_text(engine.status(thorough=True))}\n\nThe full report is in {path}")


def _live(settings: Settings, path: Path | None) -> None:
    from ...console.recorder import LiveRecorder, replay_store
    from ...console.web.app import serving_console
    from ...http import Monitor

    engine, source = Engine(settings), "a simulated economy"
    with ExitStack() as opened:
        store = Path(opened.enter_context(TemporaryDirectory()), "console.db")
        db = opened.enter_context(replay_store(store, source))
        console = opened.enter_context(serving_console(store, settings.console))
        monitor = opened.enter_context(Monitor(settings, show_players=True))
        monitor.show(engine)
        sinks: list[Sink] = [monitor, LiveRecorder(db, engine, settings)]
        if path:
            sinks.append(opened.enter_context(report_file(path, engine, settings, source)))
        stopping = Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        print(f"The status page is at {monitor.url}/")
        print(f"The console is at {console}/ until you press Ctrl-C.", flush=True)
        events = takewhile(lambda _: not stopping.is_set(), _live_events(monitor.beat))
        pump(chain(events, [None]), engine, sinks)


def _live_events(idle: Callable[[], None]) -> Iterator[Decoded]:
    """The first days come at once, so that there is something to see."""
    events = _events(days=None)
    first = next(events)
    until = np.median(first.events.time) + _DAYS_AT_ONCE * DAY
    for decoded in chain([first], events):
        yield decoded
        if np.median(decoded.events.time) > until:
            break
    yield from paced(events, _LIVE_SPEED, idle)


def _events(days: int | None) -> Iterator[Decoded]:
    economy = Economy(players=_PLAYERS, days=days, profile=Profile(gameplay=Gameplay()))
    return (decoded for decoded, _ in economy.batches())
