"""Groups alerts into incidents, each of a player, a ring of accounts or the whole economy."""
