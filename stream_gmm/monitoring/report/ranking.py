"""Which incidents an analyst should look at first."""

from ...incidents.incident import Incident

_EVEN_ODDS = 1e-4
"""The p-value at which an incident's money counts half."""


def priority(incident: Incident) -> float:
    """The money at stake, discounted as far as chance could explain the incident.

    Each alert and account adds a dollar, so that incidents with no real money are ranked too.
    """
    stake = incident.at_stake + incident.alerts + incident.players
    return stake / (1 + incident.p_value / _EVEN_ODDS)
