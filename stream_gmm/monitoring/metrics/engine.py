"""Gauges of what the engine has learned. A retired component or segment leaves no series."""

from collections.abc import Iterator, Sequence
from typing import get_args

from prometheus_client.core import Metric

from ...detection.status import ModelStatus
from ...incidents.incident import Kind
from ...segments.descriptions import Segment
from ..status import Status
from .families import counter, gauge


def status_families(status: Status) -> Iterator[Metric]:
    yield gauge(
        "warmup_progress_ratio",
        "The share of the warm-up's events gathered; 1 once there is a model.",
        status.warmup_progress,
    )
    yield gauge("players", "Players whose history is held.", status.players)
    yield gauge(
        "currency_info",
        "Always 1. Its label names the currency in which money is shown.",
        {status.unit.name: 1},
        "currency",
    )
    open_incidents = {kind: status.incidents.open[kind] for kind in get_args(Kind)}
    yield gauge("open_incidents", "Incidents that are open.", open_incidents, "kind")
    yield counter(
        "unsure_role_events",
        "Events whose type has no known role, for up to 20 types.",
        status.unsure_types,
        "type",
    )
    if status.model:
        yield from _model_families(status.model)
    yield from _segment_families(status.segments)


def _model_families(model: ModelStatus) -> Iterator[Metric]:
    yield gauge(
        "log_likelihood", "Minus the mean score of recent events, in nats.", model.log_likelihood
    )
    yield gauge("score_threshold", "The score above which an event is flagged.", model.threshold)
    yield gauge(
        "drift_ratio",
        "From 0 to 1: near 0 while most players behave as the model expects.",
        model.drift,
    )
    yield gauge(
        "component_weight_ratio",
        "Each component's share of the mixture.",
        {component.id: component.weight for component in model.components},
        "component",
    )
    yield gauge(
        "component_mean",
        "Each component's centre, in the feature's own units.",
        {(c.id, feature): mean for c in model.components for feature, mean in c.means.items()},
        "component",
        "feature",
    )


def _segment_families(segments: Sequence[Segment]) -> Iterator[Metric]:
    yield gauge(
        "segment_players",
        "The players whose likeliest segment this is.",
        {segment.id: segment.players for segment in segments},
        "segment",
    )
    yield gauge(
        "segment_spend",
        "What each segment's players spent in the last period.",
        {segment.id: segment.spend for segment in segments},
        "segment",
    )
    yield gauge(
        "segment_churn_ratio",
        "The share of each segment expected to churn; absent until one horizon has passed.",
        {segment.id: segment.churn_rate for segment in segments},
        "segment",
    )
    yield gauge(
        "segment_typical",
        "Each segment's typical player, in the summary's own units.",
        {(s.id, summary): value for s in segments for summary, value in s.typical.items()},
        "segment",
        "summary",
    )
