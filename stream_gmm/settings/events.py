from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    StringConstraints,
    model_validator,
)

from ..events.paths import is_path
from .section import Section

MAX_FEATURES = 128


def _checked(path: str) -> str:
    if not is_path(path):
        raise ValueError("a path is like event.price, or like params[key=price].value")
    return path


def _listed(values: object) -> list[str]:
    """One value may stand for a list of one, and 7 or true for its text."""
    if isinstance(values, dict):
        raise ValueError('put a dotted path in quotes, as in { "event.type" = ["purchase"] }')
    return [str(value) for value in (values if isinstance(values, list | tuple) else [values])]


Values = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Path = Annotated[str, AfterValidator(_checked)]
Category = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
RoleName = Literal["payment", "reversal", "payout", "source", "sink", "sent", "received", "none"]
Code = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]


class EventSettings(Section):
    """Where each thing is in an event. Dotted paths reach nested fields, `params[key=price].value`
    looks a value up in a list, and `kafka:key` and `kafka:timestamp` are the record's own."""

    player: Path | Literal[False] = "player_id"
    """Who made the transaction; false if the stream has no such field."""
    time: Path | Literal[False] = "timestamp"
    """When it happened; false if the stream has no such field."""
    amount: Path | Literal[False] = "amount"
    """How much it was; false if the stream has no such field."""
    id: Path | Literal[False] = "event_id"
    """An id that a retry repeats."""
    type: Path | Literal[False] = "type"
    """Free text, such as purchase, deposit, withdrawal or refund."""
    currency: Path | Literal[False] = "currency"
    """The amount's currency."""
    item: Path | Literal[False] = "item_id"
    """What was bought or earned. It may have any number of values."""
    quantity: Path | Literal[False] = False
    """How many of it. The amount is for all of them."""
    amount_per_unit: bool = False
    """True if the amount is the price of one, to be multiplied by the quantity."""
    counterparty: Path | Literal[False] = "counterparty_id"
    """The other player in a trade or a gift."""
    links: tuple[Path, ...] = ("device_id", "card_id")
    """Things that accounts may share. Each may have any number of values."""
    carry: tuple[Path, ...] = ()
    """Further fields to copy into alerts. They are not modelled."""
    numeric: tuple[Path, ...] = ()
    """Further numbers to model."""
    categorical: tuple[Path, ...] = ("country", "platform")
    """Categories to model."""
    amount_unit: Literal["whole", "cents", "minor", "micros"] = "whole"
    """What an amount counts. Cents are hundredths of any currency; minor units follow ISO 4217,
    so that 499 is 4.99 USD but 499 JPY."""
    only: dict[Path, Values] = Field(default_factory=dict)
    """Skip events whose fields have other values than these, as in { type = ["purchase"] }."""
    date_order: Literal["auto", "day-first", "month-first"] = "auto"
    """How to read 01/02/2026. With "auto", a log's other dates must settle it."""
    decimal_mark: Literal["auto", ".", ","] = "auto"
    """How to read 1,234 and 1.234. With "auto", a log's other numbers must settle it."""

    roles: dict[Category, RoleName] = Field(default_factory=dict)
    """What each type does with money, as in { iap = "payment" }: payment, reversal, payout, source,
    sink, sent, received or none. Plain words, such as purchase and refund, need no entry."""

    @property
    def required(self) -> dict[str, str]:
        """By setting, the fields that every event must have."""
        paths = {"player": self.player, "time": self.time, "amount": self.amount}
        return {setting: path for setting, path in paths.items() if path}

    @property
    def modelled(self) -> list[str]:
        """Every field that the engine is given."""
        return [path for key, path in self.named() if key not in ("only", "carry")]

    def named(self) -> list[tuple[str, str]]:
        """Every field that is read, after the key that names it."""
        single: tuple[str, ...] = ("player", "time", "amount", "id", "type", "currency")
        single += ("item", "quantity", "counterparty")
        several = ("links", "carry", "numeric", "categorical", "only")
        pairs = [(key, getattr(self, key)) for key in single if getattr(self, key)]
        return pairs + [(key, path) for key in several for path in getattr(self, key)]

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        features = [*self.numeric, *self.categorical]
        if len(features) > MAX_FEATURES:
            raise ValueError(f"numeric and categorical may name {MAX_FEATURES} fields in all")
        if repeated := [path for path in features if features.count(path) > 1]:
            raise ValueError(f"numeric and categorical name {repeated[0]!r} twice")
        return self


class CurrencySettings(Section):
    """How amounts in different currencies compare. Rough rates are built in."""

    rates: dict[Code, PositiveFloat] = Field(default_factory=dict)
    """What one unit is worth in US dollars, as in { JPY = 0.0065, GEMS = 0.01 }."""
    default: Code = ""
    """The currency of an event that names none. If empty, the one that most events use."""
