"""What a snapshot says of itself."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from ..columns.arrays import State
from ..errors import SettingsError
from ..settings import Settings


class Header(BaseModel, frozen=True):
    id: str
    created: datetime
    topic: str | None
    """None for a snapshot of a replay."""
    group: str | None = None
    offsets: dict[int, int]
    """For each partition that it covers, the first offset that the state does not reflect."""
    marks: dict[int, str]
    """For each partition, something by which the daemon knows that the topic is the same."""
    keyed_for: int | None = None
    """The topic's number of partitions if each player kept to one of them, and otherwise 0."""
    generation: int
    """One more than any that its writer found in the store when it took its partitions."""
    sequence: int
    """Counts the snapshots of one generation."""
    revision: int
    """How many reverts its model reflects."""
    features: dict[str, bool | list[str]]
    players: int
    warm: bool
    """Whether the warm-up was over, so that it has a model."""

    @property
    def rank(self) -> tuple[int, int, str]:
        """Later outranks earlier, whatever the clocks say and however late an old owner writes."""
        return self.generation, self.sequence, self.id

    def check_features(self, settings: Settings) -> None:
        for key, wanted in features_of(settings).items():
            if self.features[key] != wanted:
                raise SettingsError(
                    f"snapshot {self.id} was learned with events.{key} "
                    f"{_in_words(self.features[key])}, and it is now {_in_words(wanted)}: change "
                    "it back, or set snapshots.directory to an empty folder to learn anew"
                )

    def check_topic(self, settings: Settings) -> None:
        if self.topic not in (None, settings.kafka.topic):
            raise SettingsError(
                f"snapshot {self.id} is of the topic {self.topic!r}, and kafka.topic is "
                f"{settings.kafka.topic!r}: give each topic its own snapshots.directory"
            )
        if self.group not in (None, settings.kafka.group):
            raise SettingsError(
                f"snapshot {self.id} is of the group {self.group!r}, and kafka.group is "
                f"{settings.kafka.group!r}: give each group its own snapshots.directory"
            )


@dataclass(frozen=True, eq=False)
class Snapshot:
    header: Header
    state: State


def features_of(settings: Settings) -> dict[str, bool | list[str]]:
    """The settings that give the model its shape. Any other may change under a snapshot."""
    events = settings.events
    return {
        "player": bool(events.player),
        "time": bool(events.time),
        "amount": bool(events.amount),
        "numeric": list(events.numeric),
        "categorical": list(events.categorical),
    }


def _in_words(feature: bool | list[str]) -> str:
    return str(feature) if isinstance(feature, list) else ("set" if feature else "false")
