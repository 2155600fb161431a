"""Writes the report when a replay or a demo ends, however it ends."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stream_gmm.engine import Engine
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.report import Report, render
from stream_gmm.settings import Settings


@contextmanager
def report_file(
    path: Path, engine: Engine, settings: Settings, source: str, backtest: Backtest | None = None
) -> Iterator[Report]:
    """Give the sink. After Ctrl-C or SIGTERM, the file says that it covers only a part."""
    report = Report(settings, backtest)

    def write(*, interrupted: bool) -> None:
        page = report.freeze(engine.status())
        html = render(page, source=source, show_players=True, interrupted=interrupted)
        path.write_text(html, encoding="utf-8")

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield report
    except KeyboardInterrupt:
        write(interrupted=True)
        raise
    finally:
        signal.signal(signal.SIGTERM, before)
    write(interrupted=False)
