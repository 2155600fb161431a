import ipaddress
import zoneinfo
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, field_validator

from .section import Section

_SHORTEST_PASSWORD = 12


class ConsoleSettings(Section):
    """The console, where analysts investigate incidents and give verdicts."""

    host: str = "127.0.0.1"
    """The address to listen on. Any but a loopback address needs `users`."""
    port: int = Field(9465, ge=0, le=65535)
    """The port; 0 takes any free one."""
    hostnames: tuple[str, ...] = ()
    """The names by which browsers reach the console, besides localhost and `host`. Requests for any
    other name are refused. Giving one needs `users`."""
    users: dict[str, Annotated[SecretStr, Field(min_length=_SHORTEST_PASSWORD)]] = Field({})
    """Each user's password, of 12 characters or more. With any user here, everyone must sign in.
    Best given as STREAM_GMM_CONSOLE__USERS__NAME."""
    store: Path = Path("console.db")
    """The SQLite file that holds what the console has read from the topics. Use a local disk."""
    retention_days: float = Field(90, gt=0)
    """How long incidents, alerts and verdicts are kept after they reach the console."""
    event_retention_days: float = Field(30, ge=0)
    """The same for all players' events, and the cards and devices in them. With 0 the console does
    not read the input topic, and shows flagged events only."""
    time_zone: str = "UTC"
    """The zone in which times are shown until an analyst picks another, such as Europe/Berlin."""

    @property
    def is_local(self) -> bool:
        """Whether only this machine can reach the console."""
        return all(map(_is_loopback, (self.host, *self.hostnames)))

    @field_validator("time_zone")
    @classmethod
    def _check_zone(cls, name: str) -> str:
        if name not in zoneinfo.available_timezones():
            raise ValueError("give a zone's IANA name, such as UTC or Europe/Berlin")
        return name


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
