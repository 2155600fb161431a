"""Why a record is rejected, and the limits that it must keep to."""

from enum import StrEnum

MAX_RECORD_BYTES = 4 << 20
MAX_DEPTH = 64
MAX_TEXT_BYTES = 1024
MAX_AMOUNT = 1e18


class RejectReason(StrEnum):
    EMPTY = "empty"
    TOO_LARGE = "too_large"
    MALFORMED = "malformed"
    UNKNOWN_SCHEMA = "unknown_schema"
    MISSING_FIELD = "missing_field"
    BAD_PLAYER = "bad_player"
    BAD_TIME = "bad_time"
    BAD_AMOUNT = "bad_amount"
    BAD_CURRENCY = "bad_currency"
    AMBIGUOUS = "ambiguous"
