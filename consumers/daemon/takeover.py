"""Builds an assignment from the snapshots and the group's commits."""

import logging
from collections.abc import Mapping, Sequence

from stream_gmm.settings import Settings
from stream_gmm.snapshots import Header, SnapshotStore, of_topic, resume

from ..kafka.client import BrokerError, Offsets, Topic
from ..kafka.topics import Bounds, bounds_of
from .assignment import Assignment
from .connections import Connections
from .offsets import OffsetTracker, PartitionOffsets

log = logging.getLogger(__name__)


def take_over(
    settings: Settings, store: SnapshotStore, kafka: Connections, topic: Topic, wanted: list[int]
) -> tuple[Assignment, bool]:
    """The assignment, and whether it went back to honour a reset of the group's offsets."""
    if not topic.leaders.keys() >= set(wanted):
        raise BrokerError(f"the group and the brokers disagree on the partitions of {topic.name!r}")
    commits = kafka.member.committed(wanted)
    committed = {partition: each.offset for partition, each in commits.items()}
    reset = {p: each.offset for p, each in commits.items() if not each.is_a_workers}
    headers = of_topic(store.headers(), topic.name, settings.kafka.group)
    # A topic may come back with fewer partitions. The players of the others stay with the first.
    retired = {p for each in headers for p in each.offsets if p not in topic.leaders}
    held = [*wanted, *sorted(retired)] if 0 in wanted else wanted
    headers = [each for each in headers if not each.offsets.keys().isdisjoint(held)]
    rewound = any(
        reset.get(partition, each.offset) < each.offset and each.is_of(topic.id) is not False
        for partition, each in _saved(headers, wanted).items()
    )
    newer: Sequence[Header] = ()
    if rewound:
        bounds = bounds_of(kafka.admin, topic, wanted)
        if len(bounds) < len(wanted):
            raise BrokerError("the group's offsets were reset, and some partitions have no leader")
        newer = headers[: snapshots_to_undo(headers, topic.id, bounds, reset)]
    engine, lineage = resume(store, settings, held, ignoring={each.id for each in newer})
    tracker = OffsetTracker.resumed(held, lineage.sources, committed, reset if rewound else ())
    assignment = Assignment(topic.id, wanted, engine, lineage, tracker)
    details = {"offsets": assignment.offsets, "committed": committed}
    if rewound:
        log.warning("the group's offsets were reset; judging those records again", extra=details)
    sources = sorted({header.id for header in lineage.sources.values()})
    log.info("took partitions", extra={"snapshots": sources, **details})
    return assignment, rewound


def snapshots_to_undo(
    headers: Sequence[Header], topic_id: str, bounds: Mapping[int, Bounds], reset: Offsets
) -> int:
    """How many of the newest snapshots hold events that the reset asks to judge again.

    It stops short where the topic no longer holds the records that followed an older snapshot,
    since those events would be lost.
    """
    best = 0
    # Players in the oldest snapshot may have come from elsewhere, such as an export.
    may_undo_all = not headers[-1].players
    for undone in range(len(headers) + may_undo_all):
        saved = _saved(headers[undone:], list(bounds))
        if undone and any(
            each.offset < bounds[partition].oldest or each.is_of(topic_id) is False
            for partition, each in saved.items()
        ):
            continue
        best = undone
        if all(saved[partition].counted <= offset for partition, offset in reset.items()):
            break
    return best


def _saved(headers: Sequence[Header], partitions: list[int]) -> dict[int, PartitionOffsets]:
    """Each partition as of its newest snapshot."""
    newest = {partition: each for each in reversed(headers) for partition in each.offsets}
    return {
        p: PartitionOffsets.saved(newest[p], p) if p in newest else PartitionOffsets()
        for p in partitions
    }
