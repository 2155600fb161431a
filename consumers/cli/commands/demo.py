"""`stream-gmm demo`: a simulated month, with no broker."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path

from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.outcome import Sink
from stream_gmm.settings import Settings
from stream_gmm.settings.events import EventSettings
from stream_gmm.simulation import Economy

from ...logs.pacing import paced
from ...loop import pump
from ...sinks.report_file import report_file
from ...sinks.summary import Summary

_DAYS = 31
_HORIZON_DAYS = 7
"""Short enough for the month to show churn."""
_LIVE_SPEED = 3600
_REPORT = Path("stream-gmm-demo.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--live", action="store_true", help="go on at an hour a second, and serve a status page"
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="F.html",
        help=f"where to write the report (default: {_REPORT}, or with --live none)",
    )


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    # The simulator's events have the default fields, whatever the user's own have.
    churn = settings.churn
    if "horizon_days" not in churn.model_fields_set:
        churn = churn.model_copy(update={"horizon_days": _HORIZON_DAYS})
    settings = settings.model_copy(update={"events": EventSettings(), "churn": churn})
    if arguments.live:
        with suppress(KeyboardInterrupt):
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
    from ...http import Monitor

    engine, events = Engine(settings), _events(days=None)
    with Monitor(settings, show_players=True) as monitor, ExitStack() as opened:
        sinks: list[Sink] = [monitor]
        if path:
            report = report_file(path, engine, settings, "a simulated economy")
            sinks.append(opened.enter_context(report))
        monitor.watch(engine)
        print(f"The status page is at {monitor.url}/ until you press Ctrl-C.", flush=True)
        # A day is one batch: the first ten come at once, so that there is something to see.
        source = chain(islice(events, 10), paced(events, _LIVE_SPEED, monitor.beat))
        pump(source, engine, sinks)


def _events(days: int | None) -> Iterator[Decoded]:
    return (decoded for decoded, _ in Economy(days=days).batches())
