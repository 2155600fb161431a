"""`stream-gmm demo`: a simulated month, with no broker."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.report import Report, render
from stream_gmm.settings import Settings
from stream_gmm.settings.events import EventSettings
from stream_gmm.simulation import Economy

from ...logs.pacing import paced
from ...loop import pump
from ...sinks.summary import Summary

_DAYS = 31
_HORIZON_DAYS = 7
"""Short enough for the month to show churn."""
_LIVE_SPEED = 3600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--live", action="store_true", help="go on at an hour a second, and serve a status page"
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="F.html",
        default="stream-gmm-demo.html",
        help="where to write the report (default: %(default)s)",
    )


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    # The simulator's events have the default fields, whatever the user's own have.
    churn = settings.churn
    if "horizon_days" not in churn.model_fields_set:
        churn = churn.model_copy(update={"horizon_days": _HORIZON_DAYS})
    settings = settings.model_copy(update={"events": EventSettings(), "churn": churn})
    if arguments.live:
        with suppress(KeyboardInterrupt):
            _live(settings)
    else:
        _month(settings, arguments.report)


def _month(settings: Settings, path: Path) -> None:
    engine, backtest = Engine(settings), Backtest()
    summary, report = Summary(backtest), Report(settings, backtest)
    pump(chain(_events(_DAYS), [None]), engine, [backtest, summary, report])
    status = engine.status()
    page = render(report.freeze(status), source="a simulated month", show_players=True)
    path.write_text(page, encoding="utf-8")
    print("A simulated month of a game's economy. The engine never sees which events are abuse.")
    print(f"\n{summary.as_text(status)}\n\nThe full report is in {path}")


def _live(settings: Settings) -> None:
    from ...http import Monitor

    engine, events = Engine(settings), _events(days=None)
    with Monitor(settings, show_players=True) as monitor:
        monitor.watch(engine)
        print(f"The status page is at {monitor.url}/ until you press Ctrl-C.", flush=True)
        # A day is one batch: the first ten come at once, so that there is something to see.
        source = chain(islice(events, 10), paced(events, _LIVE_SPEED, monitor.beat))
        pump(source, engine, [monitor])


def _events(days: int | None) -> Iterator[Decoded]:
    return (decoded for decoded, _ in Economy(days=days).batches())
