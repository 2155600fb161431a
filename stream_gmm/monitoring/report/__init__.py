"""One HTML page about a stream: the report of a replay, and the daemon's status page."""

from .page import Page
from .rendering import render
from .sink import Report

__all__ = ["Page", "Report", "render"]
