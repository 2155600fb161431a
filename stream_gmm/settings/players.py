from pydantic import Field

from .section import Section


class PlayerSettings(Section):
    """Limits on what one worker remembers."""

    max_players: int = Field(2_000_000, ge=2, le=100_000_000)
    """Past this many players, the longest idle are forgotten."""
    duplicate_window: int = Field(500_000, ge=1, le=100_000_000)
    """An event that is sent again is dropped if fewer than this many events came in between."""
