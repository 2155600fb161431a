"""What the simulator knows of each event, and a detector must not."""

PAYMENT_KINDS = ("card_testing", "account_takeover", "price_glitch", "cash_out", "refund_abuse")
"""Abuse by one account at a time. It needs no more than a stream of payments."""

EXPLOIT_KINDS = ("overpaid_source", "repeated_claim", "underpriced_item")
"""Faults of the game, which many players use at once."""

KINDS = (
    "honest",
    *PAYMENT_KINDS,
    "card_ring",
    "device_ring",
    "bot_farm",
    "mule",
    "gold_buyer",
    *EXPLOIT_KINDS,
)

GROUPS = (
    "ordinary",
    "whale",
    "loyalist",
    "grinder",
    "household",
    "cafe",
    "merchant",
    "guild_bank",
)
"""Each player is in one. All but the first do something honest that resembles abuse."""
ORDINARY, WHALE, LOYALIST, GRINDER, HOUSEHOLD, CAFE, MERCHANT, GUILD_BANK = range(len(GROUPS))
