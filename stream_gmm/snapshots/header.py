"""What a snapshot says of itself."""

from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel

from ..columns.arrays import State
from ..events.overlap import UNPLACED
from ..migration.changes import events_with, features_in, settings_to_save
from ..settings import Settings


class Header(BaseModel, frozen=True):
    id: str
    created: datetime
    format: int = 1
    topic: str | None
    """None for a snapshot of a replay."""
    group: str | None = None
    trial: bool = False
    """Whether it is of a replay that went on from another snapshot. No daemon starts from one."""
    offsets: dict[int, int]
    """For each partition that it covers, the first offset that the state does not reflect."""
    marks: dict[int, str]
    """For each partition, the daemon's own notes, by which it notices a replaced topic."""
    keyed_for: int | None = None
    """The topic's number of partitions if each player kept to one of them, and otherwise 0."""
    generation: int
    """One more than the highest in the store when its writer took its partitions."""
    sequence: int
    """Counts the snapshots of one generation."""
    revision: int
    """How many reverts its model reflects."""
    erased_until: float = 0
    """When the last erasure that it reflects was asked for."""
    features: dict[str, bool | list[str]]
    settings: State = {}
    players: int
    warm: bool
    """Whether the warm-up was over, so that it has a model."""

    @property
    def rank(self) -> tuple[int, int, str]:
        """Later outranks earlier, whatever the clocks say and however late an old owner writes."""
        return self.generation, self.sequence, self.id

    @property
    def kind(self) -> tuple[str | None, str | None, bool]:
        """Snapshots of one kind never displace those of another."""
        return self.topic, self.group, self.trial

    def own_settings(self, others: Settings) -> Settings:
        """The settings that it was saved under, with `others` for those that it does not hold."""
        saved = self.settings or {"events": events_with(self.features, others)}
        sections = {
            name: type(section).model_validate(section.model_dump() | saved[name])
            for name, section in others
            if name in saved
        }
        return others.model_copy(update=sections)

    def for_format1(self) -> State:
        """Release 0.1.0 takes this for an empty replay's, which it neither loads nor deletes."""
        nothing: State = {"topic": None, "group": None, "offsets": {}, "marks": {}, "warm": False}
        return self.model_dump(mode="json", exclude={"settings"}) | nothing


@dataclass(frozen=True, eq=False)
class Snapshot:
    header: Header
    state: State
    fingerprints: State = field(default_factory=dict)
    """Of a replay's events, by which a daemon knows those that are also on its topic."""

    @property
    def has_unplaced_players(self) -> bool:
        return UNPLACED in self.state["players"]["columns"]["presence"]["partition"]


def features_of(settings: Settings) -> dict[str, bool | list[str]]:
    """The settings that give the detector's model its shape."""
    return features_in(settings_to_save(settings))
