"""Caches the status page's charts, so that drawing them takes a bounded share of a core."""

import time
from collections.abc import Callable
from threading import Lock

from markupsafe import Markup

FRESH_SECONDS = 3
SHARE_OF_A_CORE = 0.05
"""Drawing holds the interpreter's lock, so whatever it takes is taken from scoring."""


class CachedPage:
    def __init__(self) -> None:
        self._drawing = Lock()
        self._html = Markup()
        self._expires = 0.0

    def get(self, draw: Callable[[], Markup]) -> Markup:
        """While one thread draws, the others get the previous page, which at first is empty.

        If they waited, requests for the page could occupy every thread and starve health checks.
        """
        if self._drawing.acquire(blocking=False):
            try:
                if time.monotonic() >= self._expires:
                    self._redraw(draw)
            finally:
                self._drawing.release()
        return self._html

    def _redraw(self, draw: Callable[[], Markup]) -> None:
        started = time.thread_time()
        self._html = draw()
        cost = time.thread_time() - started
        self._expires = time.monotonic() + max(FRESH_SECONDS, cost / SHARE_OF_A_CORE)
