"""Finds the time of an event, in one field or as a date and a time of day."""

import re

import numpy as np

from stream_gmm.decoding.records import Table
from stream_gmm.events.durations import DAY

from .draft import Draft
from .profiles import ASIDE, FieldProfile, best_first

_OF = "+ time date local small"
_NAMES = (
    "time + event small",
    f"order|purchase|bet|event time|date {_OF} order purchase payment created paid",
    f"created {_OF}",
    f"date {_OF}",
    f"payment|paid time|date {_OF} created",
    f"customer time {_OF} event",  # "client" is read as a customer
    f"start {_OF}",
    "kafka time",
)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?( ?[a-z]{1,4}| ?[-+][\d:]+)?")


def choose_time(draft: Draft, sample: Table) -> None:
    dated = [it for it in draft.free if len(it.times) and it.present.mean() > 0.5]
    # An id or an amount can be as large as a count of seconds.
    dated = [it for it in dated if it.meanings & {"time", "date", "created"} or not len(it.numbers)]
    own = [it for it in dated if not it.meanings & (ASIDE | {"account"})]
    likely = best_first(own, *_NAMES) or (own if len(own) == 1 else [])
    if not likely:
        draft.offer("time", own + dated)
        if not dated and (unread := best_first(draft.free, *_NAMES)):
            draft.put("time", False, f"{unread[0].path} has no dates, but {unread[0].example!r}")
        return
    best = next((it for it in likely if it.present.mean() > 0.98), likely[0])
    if not _has_hours(best):
        best = next((it for it in likely + own if _refines(it, best)), best)
    draft.assign("time", best)
    if not _has_hours(best) and (clock := _clock(draft.free, best, sample)):
        draft.free.remove(clock)
        draft.put("time", [best.path, clock.path], f"such as {best.example} {clock.example}")


def _has_hours(profile: FieldProfile) -> bool:
    return bool((profile.times % DAY).any())


def _refines(finer: FieldProfile, date: FieldProfile) -> bool:
    """Whether it gives the same days, with the time of day."""
    same = len(finer.times) == len(date.times) and np.median(abs(finer.times - date.times)) < DAY
    return bool(same) and _has_hours(finer)


def _clock(fields: list[FieldProfile], date: FieldProfile, sample: Table) -> FieldProfile | None:
    clocks = [
        it
        for it in fields
        if it.values and all(map(_CLOCK.fullmatch, it.values[:20])) and not it.meanings & ASIDE
    ]
    clocks.sort(key=lambda it: len(it.meanings ^ date.meanings))
    joined = (FieldProfile("", sample.column((date.path, it.path))) for it in clocks)
    return next((it for it, both in zip(clocks, joined, strict=True) if len(both.times)), None)
