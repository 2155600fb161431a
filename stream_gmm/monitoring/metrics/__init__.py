"""Prometheus metrics. The scoring thread keeps plain numbers, and a scrape formats them."""

from .collector import Metrics
from .daemon import DaemonStatus

__all__ = ["DaemonStatus", "Metrics"]
