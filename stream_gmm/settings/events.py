from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    StringConstraints,
    field_validator,
    model_validator,
)

from ..events.paths import OR, is_path
from .section import Section

MAX_FEATURES = 128
MAX_LINKS = 16
MAX_CARRIED = 64


def _checked(path: str) -> str:
    if not is_path(path):
        raise ValueError("a path is like event.price, params[key=price].value or price | total")
    return path


def _listed(values: object) -> list[str]:
    """One value may stand for a list of one, and 7 or true for its text."""
    if isinstance(values, dict):
        raise ValueError('put a dotted path in quotes, as in { "event.type" = ["purchase"] }')
    return [str(value) for value in (values if isinstance(values, list | tuple) else [values])]


Values = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Path = Annotated[str, AfterValidator(_checked)]
Paths = Annotated[tuple[Path, ...], Field(min_length=1)]
AmountUnit = Literal["whole", "cents", "minor", "micros"]
Category = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
RoleName = Literal["payment", "reversal", "payout", "source", "sink", "sent", "received", "none"]
Code = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]


class EventSettings(Section):
    """Which field of an event holds what. Write false if your events have no such field. `a.b` is
    a nested field, `params[key=price].value` and `items[0].price` reach into lists, and
    `price | total` is the first of the two that has a value. `kafka:key` and `kafka:timestamp` are
    the Kafka record's own key and time."""

    player: Path | Literal[False] = "player_id"
    """Who made the transaction."""
    time: Path | Paths | Literal[False] = "timestamp"
    """When it happened. A list joins fields, as in ["Date", "Time"]."""
    amount: Path | Literal[False] = "amount"
    """How much it was."""
    id: Path | Literal[False] = "event_id"
    """The event's id. An event that is sent twice with the same id counts once."""
    type: Path | Literal[False] = "type"
    """What happened, in your own words, such as purchase, reward or refund."""
    currency: Path | Literal[False] = "currency"
    """The amount's currency."""
    item: Path | Literal[False] = "item_id"
    """What was bought or earned. It may have any number of values."""
    quantity: Path | Literal[False] = False
    """How many of the item. The amount is for all of them, unless amount_per_unit is true."""
    amount_per_unit: bool = False
    """True if the amount is the price of one, to be multiplied by the quantity."""
    counterparty: Path | Literal[False] = "counterparty_id"
    """The other player in a trade or a gift."""
    links: tuple[Path, ...] = Field(("device_id", "card_id"), max_length=MAX_LINKS)
    """Things that several accounts may share, by which rings of accounts are found."""
    carry: tuple[Path, ...] = Field((), max_length=MAX_CARRIED)
    """Further fields to copy into alerts, as they are written. They are not modelled."""
    numeric: tuple[Path, ...] = ()
    """Further numbers, such as a player's level. An unlikely mix of them raises the score."""
    categorical: tuple[Path, ...] = ("country", "platform")
    """Fields with few values. A value that is new to the player raises the score."""
    amount_unit: AmountUnit | tuple[AmountUnit, ...] = "whole"
    """The amount's unit: "whole", "cents" (hundredths), "micros" (millionths), or "minor", which
    follows ISO 4217, so that 499 is 4.99 USD but 499 JPY. For an amount such as `micros | price`,
    give a list with a unit for each."""
    only: dict[Path, Values] = Field(default_factory=dict)
    """Judge only the events that have one of these values, as in { type = ["purchase"] }."""
    exclude: dict[Path, Values] = Field(default_factory=dict)
    """Skip events that have any of these values, as in { environment = ["sandbox"] }."""
    each: Path | Literal[False] = False
    """If a record holds several events, the field that has the list of them."""
    date_order: Literal["auto", "day-first", "month-first"] = "auto"
    """How to read 01/02/2026: "day-first" or "month-first". With "auto", a replay goes by the
    log's other dates, and the daemon rejects the record."""
    decimal_mark: Literal["auto", ".", ","] = "auto"
    """How to read 1,234 and 1.234: "." or ",". With "auto", a replay goes by the log's other
    numbers, and the daemon rejects an ambiguous one."""

    roles: dict[Category, RoleName] = Field(default_factory=dict)
    """What each type does with money, as in { iap = "payment" }: payment, reversal, payout, source,
    sink, sent, received or none. Plain words, such as purchase and refund, need no entry."""

    @property
    def required(self) -> dict[str, str]:
        """By setting, the fields that every event must have. Of a joined time, it is the first."""
        time = self.time[0] if isinstance(self.time, tuple) else self.time
        paths = {"player": self.player, "time": time, "amount": self.amount}
        return {setting: path for setting, path in paths.items() if path}

    @property
    def modelled(self) -> list[str]:
        """Every field that the engine learns from."""
        return [path for key, path in self.named() if key not in ("only", "exclude", "carry")]

    def named(self) -> list[tuple[str, str]]:
        """Every field that is read, after the key that names it."""
        keys = "player time amount id type currency item quantity counterparty links carry numeric"
        pairs = []
        for key in (*keys.split(), "categorical", "only", "exclude"):
            paths = getattr(self, key) or ()
            pairs += [(key, path) for path in ([paths] if isinstance(paths, str) else paths)]
        return pairs

    @field_validator("*", mode="before")
    @classmethod
    def _check_filled_in(cls, value: object) -> object:
        if value == "":
            raise ValueError("it is empty: fill it in. `init` lists the choices beside it")
        return value

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        features = [*self.numeric, *self.categorical]
        if len(features) > MAX_FEATURES:
            raise ValueError(f"numeric and categorical may name {MAX_FEATURES} fields in all")
        lists = {"numeric and categorical": features, "links": self.links, "carry": self.carry}
        for keys, paths in lists.items():
            if repeated := [path for path in paths if paths.count(path) > 1]:
                raise ValueError(f"{repeated[0]!r} is named twice in {keys}")
        return self

    @model_validator(mode="after")
    def _check_amount(self) -> Self:
        if self.amount_per_unit and not self.quantity:
            raise ValueError("amount_per_unit needs quantity, the field to multiply the amount by")
        units, count = self.amount_unit, len((self.amount or "").split(OR))
        if isinstance(units, tuple) and len(units) != count:
            raise ValueError(f"amount_unit lists {len(units)} units, but amount has {count} paths")
        return self


class CurrencySettings(Section):
    """How amounts in different currencies compare. Rough rates are built in."""

    rates: dict[Code, PositiveFloat] = Field(default_factory=dict)
    """What one unit is worth in US dollars, as in { JPY = 0.0065 }. A rate does not make a game's
    own currency real money."""
    real: tuple[Code, ...] = ()
    """Your own codes for real money. Any other code that is not well known is a game currency."""
    default: Code = ""
    """The currency of an event that names none. If empty, the one that most events use."""
