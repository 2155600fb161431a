"""The published form of a verdict or a label, the same on the topic and in a file."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, StringConstraints, ValidationError

from ..columns.texts import Texts
from .alerts import Alert

MAX_VERDICTS = 200_000
"""A worker forgets the oldest beyond this."""

Verdict = Literal["abuse", "honest", "open"]
"""An open verdict withdraws the earlier one that has its `feedback_id`."""

_Time = Annotated[datetime, AfterValidator(lambda it: it if it.tzinfo else it.replace(tzinfo=UTC))]


class Feedback(
    BaseModel, coerce_numbers_to_str=True, allow_inf_nan=False, str_strip_whitespace=True
):
    """What became known of one event. A label from elsewhere needs only the first three fields."""

    player_id: str | None
    """None for a verdict on an incident that has no alerts, which the engine ignores."""
    verdict: Verdict
    time: _Time
    """When it became known. A replay applies it at this time."""
    feedback_id: str = ""
    """A later record with the same id and player replaces this one."""
    author: str = ""
    note: str = ""
    incident_id: str | None = None

    timestamp: _Time | None = None
    """This and the next fields describe the event, as its alert does."""
    type: Annotated[str, StringConstraints(to_lower=True)] | None = None
    amount: float | None = None
    currency: Annotated[str, StringConstraints(to_upper=True)] | None = None
    item: str | None = None
    counterparty: str | None = None
    links: dict[str, str] = {}
    features: dict[str, float] = {}
    """Each reason's feature and its `signal`: the pattern that was judged."""

    @property
    def identity(self) -> tuple[str, str]:
        """With no id of its own, a record is known by its event, or else by its time."""
        event = f"{self.timestamp or self.time} {self.type} {self.amount}"
        return self.player_id or "", self.feedback_id or event

    @classmethod
    def on(
        cls, alert: Alert, verdict: Verdict, time: datetime, author: str = "", note: str = ""
    ) -> Self:
        return cls(
            **alert.model_dump(include=set(cls.model_fields)),
            verdict=verdict,
            time=time,
            feedback_id=alert.alert_id,
            author=author,
            note=note,
            features={reason.feature: reason.signal for reason in alert.reasons},
        )


def texts_of(verdicts: list[Feedback], name: str) -> Texts:
    return Texts.of([getattr(each, name) or "" for each in verdicts])


def complaint(error: ValidationError) -> str:
    """What is wrong with a record, without its values."""
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"]])
