"""What feedback has taught: the risk of what abuse touched, and patterns that are honest."""

from collections.abc import Iterable, Iterator
from math import exp

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Keys, Rows, State
from ..columns.index import NOWHERE
from ..columns.keys import all_owned, mixed
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..features.parameters import ABUSE_RISK, RISK_MEMORY
from ..features.signals import FIELDS, OFF_PRICE, PARTNER, REPEATS, Signal, View, link_fields
from ..features.table import KeyedTable, record
from ..settings.events import EventSettings
from .feedback import Feedback

MAX_VERDICTS = 200_000
"""The oldest are forgotten beyond this. Their risk has long faded by then."""
_TOLERANCE = 1.2
"""An honest pattern covers signals up to this many times as large, and one nat more."""

_MARK = record(level=np.float64, time=np.float64, labels=np.float64)
_PATTERN = record(level=np.float32)
RISK = record(nats=np.float64, labels=np.float32, field=np.int16)
"""An event's greatest risk. Field -1 is the account, and the others are those of the links."""


class Risks:
    def __init__(self, settings: EventSettings, signals: list[Signal]) -> None:
        self._fields, self._signals = link_fields(settings), signals
        self._counterparty, self._numeric = settings.counterparty, settings.numeric or ("",)
        self._verdicts: dict[tuple[str, str], Feedback] = {}
        self._marks = KeyedTable(_MARK, 8 * MAX_VERDICTS)
        self._patterns: KeyedTable | None = None
        """Made from the verdicts when it is needed."""

    def apply(self, new: Feedback) -> None:
        """Put a verdict in place of the last with its id. Applying one again changes nothing."""
        new = new.model_copy(update={"note": "", "author": ""})
        old = self._verdicts.pop(new.identity, None)
        for verdict, sign in ((old, -1), (new, 1)) if old != new else ():
            if verdict and verdict.verdict == "abuse":
                self._mark(verdict, sign)
            elif verdict and verdict.verdict == "honest":
                self._patterns = None
        if new.verdict != "open":
            self._verdicts[new.identity] = new
        if len(self._verdicts) > MAX_VERDICTS:
            del self._verdicts[next(iter(self._verdicts))]

    def _mark(self, verdict: Feedback, sign: int) -> None:
        names = [verdict.player_id or "", verdict.counterparty or ""]
        names += [verdict.links.get(field, "") for field in self._fields]
        keys = Texts.of(names).keys
        keys[2:] = self._value_keys(np.arange(len(self._fields)), keys[2:])
        marks, rows = self._marks.look_up(np.unique(keys[keys != 0]))
        time = verdict.time.timestamp()
        for mark in (marks[row] for row in rows):
            now = max(mark["time"], time)
            faded = mark["level"] * exp((mark["time"] - now) / RISK_MEMORY)
            level = faded + sign * exp((time - now) / RISK_MEMORY)
            mark["labels"] = max(mark["labels"] + sign, 0)
            mark["time"], mark["level"] = now, max(level, 0) * (mark["labels"] > 0)

    def _value_keys(self, places: NDArray[np.int64], values: Keys) -> Keys:
        """A partner is an account. Any other value is known together with its field."""
        fields = Texts.of(self._fields).keys[places]
        partners = np.array([field == self._counterparty for field in self._fields])[places]
        return np.where(partners | (values == 0), values, mixed(fields, values))

    def of(self, batch: EventBatch, events: Rows, degrees: Rows) -> Rows:
        """Each event's `RISK`, or none. A value that many accounts share needs more labels."""
        if not len(self._marks):
            return np.zeros(0, RISK)
        risks = np.zeros(len(batch), RISK)
        for place, texts in enumerate((batch.player, *batch.links, batch.counterparty), -1):
            if place >= len(self._fields) or not texts.buffer:
                continue
            keys = (
                texts.keys
                if place < 0
                else self._value_keys(np.full(len(batch), place), texts.keys)
            )
            rows = self._marks.find(keys)
            at = np.flatnonzero(rows != NOWHERE)
            marks = self._marks.records[rows[at]]
            fading = np.exp(np.minimum(marks["time"] - events["time"][at], 0) / RISK_MEMORY)
            square = (marks["level"] * fading) ** 2
            doubt = (
                _DOUBT[0] if place < 0 else _DOUBT[1] * degrees["accounts"][at, place] ** _DOUBT[2]
            )
            nats = ABUSE_RISK * square / (square + doubt) * (_DOUBT[3] if place < 0 else 1)
            greater = nats > np.maximum(risks["nats"][at], 0.1)
            at = at[greater]
            risks["nats"][at], risks["field"][at] = nats[greater], place
            risks["labels"][at] = marks["labels"][greater]
        return risks

    def cleared(self, batch: EventBatch) -> NDArray[np.float32]:
        """(events, signals), or with no columns: the level up to which each is honest."""
        if self._patterns is None:
            self._patterns = self._honest_patterns()
        if not len(self._patterns):
            return np.zeros((0, 0), np.float32)
        levels = np.zeros((len(batch), len(self._signals)), np.float32)
        at = np.flatnonzero(~self._patterns.lacks(batch.player.keys))
        if len(at):
            known = batch.take(at)
            values = dict(zip(self._fields, (*known.links, known.counterparty), strict=False))
            for column, keys in self._pattern_keys(known.player, known.type, known.item, values):
                levels[at, column] = self._patterns.look_up(keys, learn=False).records["level"]
        return levels

    def _pattern_keys(
        self, player: Texts, kind: Texts, item: Texts, values: dict[str, Texts]
    ) -> Iterator[tuple[int, Keys]]:
        """A pattern is a player's signal with its subject: the type, the item or a shared value."""
        names = Texts.of([signal.name for signal in self._signals]).keys
        for column, signal in enumerate(self._signals):
            subject = mixed(kind.keys, item.keys) if column in (OFF_PRICE, REPEATS) else kind.keys
            if signal.name == f"accounts_per_{signal.field}":
                subject = values[signal.field].keys
            elif column == PARTNER:
                subject = values.get(self._counterparty or "", player).keys
            elif signal.view == View.LINKS or signal.feature in ("hours_active", "money_out"):
                subject = player.keys
            yield (
                column,
                all_owned(player.keys, mixed(subject, np.full_like(subject, names[column]))),
            )

    def _honest_patterns(self) -> KeyedTable:
        honest = [each for each in self._verdicts.values() if each.verdict == "honest"]
        table = KeyedTable(_PATTERN, len(honest) * (len(self._signals) + 1) + 1)
        if not honest:
            return table
        player, kind, item = (_texts(honest, name) for name in ("player_id", "type", "item"))
        values = {
            field: Texts.of([it.links.get(field, "") for it in honest]) for field in self._fields
        }
        values[self._counterparty or ""] = _texts(honest, "counterparty")
        table.look_up(player.keys)
        for column, keys in self._pattern_keys(player, kind, item, values):
            # The further numbers are judged together, under the names of the user's fields.
            features = self._numeric if column == FIELDS else [self._signals[column].feature]
            levels = np.array(
                [max(each.features.get(name, 0) for name in features) for each in honest],
                np.float32,
            )
            records, rows = table.look_up(keys[levels > 0])
            np.maximum.at(records["level"], rows, _TOLERANCE * levels[levels > 0] + 1)
        return table

    def forget(self, players: Keys) -> None:
        if self._verdicts:
            verdicts = list(self._verdicts.values())
            named = (_texts(verdicts, name).keys for name in ("player_id", "counterparty"))
            for place in np.flatnonzero(np.isin(list(named), players).any(axis=0)):
                del self._verdicts[verdicts[place].identity]
            self._patterns = None
        self._marks.keep(~np.isin(self._marks.keys, players))

    def state(self) -> State:
        verdicts = [each.model_dump_json(exclude_defaults=True) for each in self._verdicts.values()]
        return {"verdicts": verdicts, "marks": self._marks.state()}

    def restore(self, state: State) -> None:
        verdicts = map(Feedback.model_validate_json, state["verdicts"])
        self._verdicts, self._patterns = {each.identity: each for each in verdicts}, None
        self._marks.absorb(state["marks"])


_DOUBT = [1.0, 0.1, 1.0, 0.35]


def _texts(verdicts: Iterable[Feedback], name: str) -> Texts:
    return Texts.of([getattr(each, name) or "" for each in verdicts])
