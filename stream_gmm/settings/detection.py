from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from .section import Section

_PlayerId = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), Field(coerce_numbers_to_str=True)
]


class Exemption(Section):
    name: str = ""
    """A note for whoever reads the settings."""
    alert: bool = True
    """False: these events are scored, but never flagged."""
    learn: bool = True
    """False: these events change neither the model nor their players' habits."""

    @model_validator(mode="after")
    def _exempts_something(self) -> Self:
        if self.alert and self.learn:
            raise ValueError("this has no effect; set alert = false, learn = false, or both")
        return self


class Window(Exemption):
    """A span of event time, such as a sale."""

    start: datetime
    """A date, or a date and time. No zone means UTC."""
    end: datetime
    """Likewise. A date alone includes that whole day."""

    @field_validator("start", "end", mode="before")
    @classmethod
    def _whole_days(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, str) and len(value) == len("2026-03-01"):
            value = date.fromisoformat(value)
        if type(value) is date:
            is_included = info.field_name == "end" and value < date.max
            return datetime.combine(value, time()) + timedelta(days=is_included)
        return value

    @field_validator("start", "end")
    @classmethod
    def _zoned(cls, value: datetime) -> datetime:
        return value if value.tzinfo else value.replace(tzinfo=UTC)

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.end <= self.start:
            raise ValueError("the end must come after the start")
        return self


class PlayerList(Exemption):
    """Some players, such as test accounts."""

    players: tuple[_PlayerId, ...]
    """Their ids."""


class DetectionSettings(Section):
    """What is flagged, and what is learned."""

    alert_rate: float = Field(0.001, gt=0, le=0.1)
    """The share of ordinary events that are flagged. A higher rate finds more abuse, and raises
    more false alerts."""
    warmup_events: int = Field(1000, ge=10, le=1_000_000)
    """How many events to gather for the first model. They are judged once it has been fitted."""
    windows: tuple[Window, ...] = ()
    """Times in which events are not flagged (alert = false) or not learned (learn = false), as in
    [{start = 2026-11-27, end = 2026-11-30, learn = false}]."""
    player_lists: tuple[PlayerList, ...] = ()
    """The same for players, such as testers: [{players = ["qa-1", "qa-2"], alert = false}]."""
