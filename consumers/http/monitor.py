"""Serves metrics, health checks and the status page from what the scoring thread records."""

import hashlib
import logging
import time
from base64 import b64encode
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Self
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from markupsafe import Markup
from prometheus_client import make_wsgi_app

from stream_gmm.engine import Engine
from stream_gmm.monitoring.metrics import DaemonStatus, Metrics
from stream_gmm.monitoring.metrics.daemon import WorkerState
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.monitoring.report import Page, Report
from stream_gmm.monitoring.report.rendering import STATUS_SCRIPT, render_sections, render_status
from stream_gmm.monitoring.report.vitals import Vitals
from stream_gmm.settings import Settings

from .activity import Activity
from .page import CachedPage
from .server import serving

log = logging.getLogger(__name__)

REFRESH_SECONDS = 1
STALLED_SECONDS = 300
"""As long as Kafka waits, by default, for a consumer that has stopped polling."""

_UNAVAILABLE = "503 Service Unavailable"
_SCRIPT_HASH = b64encode(hashlib.sha256(STATUS_SCRIPT.encode()).digest()).decode()
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
    f"script-src 'sha256-{_SCRIPT_HASH}'"
)
_PAGE_HEADERS = [
    ("Content-Type", "text/html; charset=utf-8"),
    ("Content-Security-Policy", _POLICY),
]


class Monitor:
    """A sink that serves HTTP while it is entered. Only the scoring thread calls its methods.

    Once a second that thread makes immutable copies for the HTTP threads, so they share no lock.
    """

    def __init__(
        self, settings: Settings, *, daemon: DaemonStatus | None = None, show_players: bool = False
    ) -> None:
        self._settings, self._daemon, self._show_players = settings, daemon, show_players
        self._metrics = Metrics(settings, daemon, ready=lambda: not self._unreadiness())
        self._scrape: WSGIApplication = make_wsgi_app(self._metrics.registry)
        self._report = Report(settings, live=True)
        self._activity = Activity()
        self._cache = CachedPage()
        self._engine: Engine | None = None
        self._page: Page | None = None
        self._last_beat = self._refreshed = time.monotonic()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        http = self._settings.http
        self.url = self._exits.enter_context(serving(self._answer, http.host, http.port, "http"))
        log.info("serving metrics and the status page", extra={"url": self.url})
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def show(self, engine: Engine | None) -> None:
        """Show this engine from now on, or none. Call it again after restoring into the same."""
        self._engine = engine
        self._refresh(restored=True)

    def __call__(self, outcome: Outcome) -> None:
        self._metrics(outcome)
        self._report(outcome)
        self._activity(outcome)
        self.beat()

    def beat(self) -> None:
        """Record a heartbeat of the loop. Call it during any wait in which no batch passes."""
        self._last_beat = time.monotonic()
        if self._last_beat - self._refreshed >= REFRESH_SECONDS:
            self._refresh(restored=False)

    def _refresh(self, *, restored: bool) -> None:
        status = self._engine.status() if self._engine else None
        self._metrics.show(status, restored=restored)
        self._page = self._report.freeze(status) if status else None
        if self._page:
            self._activity.sample(self._page.tally)
        self._refreshed = time.monotonic()

    def _answer(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        match request["PATH_INFO"]:
            case "/":
                return self._status_page(respond)
            case "/metrics":
                return self._scrape(request, respond)
            case "/-/healthy":
                return _check(respond, "healthy", self._stall())
            case "/-/ready":
                return _check(respond, "ready", self._unreadiness())
        return _plain(respond, "404 Not Found", "try /, /metrics, /-/healthy or /-/ready")

    def _status_page(self, respond: StartResponse) -> list[bytes]:
        page, sections = self._page, Markup()
        if page:
            draw = partial(render_sections, page, show_players=self._show_players)
            sections = self._cache.get(draw)
        respond("200 OK", list(_PAGE_HEADERS))
        return [render_status(self._vitals(page), sections).encode()]

    def _vitals(self, page: Page | None) -> Vitals:
        vitals = Vitals(
            source="the log",
            trouble=self._unreadiness(),
            standing_by=page is None,
            warmup_progress=page.status.warmup_progress if page else 0,
            uptime=self._activity.uptime,
            silence=self._activity.silence,
            last_event=self._activity.last_event,
            recent=self._activity.recent,
        )
        if not (daemon := self._daemon):
            return vitals
        kafka = self._settings.kafka
        no_broker = daemon.state is WorkerState.CONNECTING and daemon.kafka_errors > 0
        return replace(
            vitals,
            trouble=vitals.trouble + no_broker * ": no broker answers, or the brokers refuse it",
            source=f"the topic {kafka.topic} at {kafka.bootstrap_servers}",
            lag=sum(daemon.lag.values()) if daemon.lag else None,
            uncommitted=daemon.uncommitted,
            unusable_topics=tuple(name for name, down in daemon.unusable_topics.items() if down),
        )

    def _stall(self) -> str:
        silence = time.monotonic() - self._last_beat
        return f"the loop has not run for {silence:.0f} s" if silence > STALLED_SECONDS else ""

    def _unreadiness(self) -> str:
        return self._stall() or (self._daemon.not_ready if self._daemon else "")


def _check(respond: StartResponse, quality: str, trouble: str) -> list[bytes]:
    if trouble:
        return _plain(respond, _UNAVAILABLE, f"not {quality}: {trouble}")
    return _plain(respond, "200 OK", quality)


def _plain(respond: StartResponse, status: str, text: str) -> list[bytes]:
    respond(status, [("Content-Type", "text/plain; charset=utf-8")])
    return [f"{text}\n".encode()]
