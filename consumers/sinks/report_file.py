"""Writes the report when a replay or a demo ends, however it ends."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stream_gmm.engine import Engine
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.outcome import Outcome, Sink
from stream_gmm.monitoring.report import Report, render
from stream_gmm.settings import Settings


@contextmanager
def report_file(
    path: Path, engine: Engine, settings: Settings, source: str, backtest: Backtest | None = None
) -> Iterator[Sink]:
    """Give the sink. After Ctrl-C or SIGTERM, the file says that it covers only a part."""
    report, interrupted = Report(settings, backtest), False

    def write() -> None:
        page = report.freeze(engine.status(thorough=True))
        html = render(page, source=source, show_players=True, interrupted=interrupted)
        path.write_text(html, encoding="utf-8")

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def sink(outcome: Outcome) -> None:
        report(outcome)
        if interrupted:  # Compiled code may swallow the first exception.
            raise KeyboardInterrupt

    before = {each: signal.signal(each, interrupt) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield sink
    except BaseException:
        if interrupted:
            report(Outcome(None, 0, [], 0, engine.incidents.open()))
            write()
        raise
    else:
        write()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
