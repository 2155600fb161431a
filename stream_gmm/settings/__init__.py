"""All settings. Every key has a default."""

from pydantic import Field

from .churn import ChurnSettings
from .console import ConsoleSettings
from .detection import DetectionSettings
from .events import CurrencySettings, EventSettings
from .http import HttpSettings
from .kafka import KafkaSettings
from .players import PlayerSettings
from .schemas import SchemaSettings
from .section import Section
from .snapshots import SnapshotSettings


class Settings(Section):
    events: EventSettings = Field(default_factory=EventSettings)
    currencies: CurrencySettings = Field(default_factory=CurrencySettings)
    detection: DetectionSettings = Field(default_factory=DetectionSettings)
    players: PlayerSettings = Field(default_factory=PlayerSettings)
    churn: ChurnSettings = Field(default_factory=ChurnSettings)
    kafka: KafkaSettings = Field(default_factory=KafkaSettings)
    schemas: SchemaSettings = Field(default_factory=SchemaSettings)
    snapshots: SnapshotSettings = Field(default_factory=SnapshotSettings)
    http: HttpSettings = Field(default_factory=HttpSettings)
    console: ConsoleSettings = Field(default_factory=ConsoleSettings)
