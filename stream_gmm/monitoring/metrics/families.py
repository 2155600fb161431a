"""Builds Prometheus metric families from plain numbers, at the moment of a scrape."""

from collections.abc import Mapping, Sequence
from typing import Any

from prometheus_client import Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

PREFIX = "stream_gmm_"

Series = float | None | Mapping[Any, float | None]
"""One value, or one for each label value (or tuple of them). None is unknown, and left out."""


def gauge(name: str, meaning: str, series: Series, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(PREFIX + name, meaning, labels=labels), series)


def counter(name: str, meaning: str, series: Series, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(PREFIX + name, meaning, labels=labels), series)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, series: Series) -> Metric:
    for key, value in series.items() if isinstance(series, Mapping) else [((), series)]:
        if value is not None:
            family.add_metric([*map(str, key if isinstance(key, tuple) else [key])], float(value))
    return family


class Distribution(Histogram):
    """A histogram in no global registry, and without the client's `_created` series."""

    def __init__(self, name: str, meaning: str, buckets: Sequence[float]) -> None:
        super().__init__(PREFIX + name, meaning, registry=None, buckets=buckets)

    def family(self) -> Metric:
        (family,) = self.collect()
        family.samples = [s for s in family.samples if not s.name.endswith("_created")]
        return family
