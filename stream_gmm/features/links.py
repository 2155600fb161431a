"""Accounts that share a card, a device or a trading partner, and accounts with many of those.

Accounts and a field's values are the two sides of a graph. A cafe's device gains accounts all the
time, while a ring's gains them in a rush, or is young and has many already. So each node's recent
gains are set beside its own past, and calibration learns how many are ordinary for the field.

Only a new edge changes the graph. Edges are few beside events, so workers can tell each other all.
"""

from math import exp, expm1, log, log1p

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Record, Rows, State
from ..columns.compiled import AHEAD, compiled, prefetch
from ..columns.index import among
from ..columns.keys import belong_to, owned
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..settings import Settings
from .parameters import LARGEST_BLOCK, LINK_HISTORY, LINK_MEMORY
from .players import PlayerTable
from .signals import FIRST_LINK, link_fields
from .table import KeyedTable, Lookup, Table, copies, look_up, record

NODE = record(first=np.float64, last=np.float64, degree=np.float32, recent=np.float32)
_EDGE = record(of_value=np.bool_, of_account=np.bool_)
"""Whether each end has counted it. The account's end is counted by the account's own worker."""
_NORMS = record(origin=np.float64, median=(np.float64, 2))
"""When a field first had a value, and the median of recent gains for values and for accounts."""
NEW_EDGE = record(edge=np.uint64, value=np.uint64, time=np.float64)
DEGREES = record(
    accounts=np.float32,
    accounts_seconds=np.float32,
    values=np.float32,
    values_seconds=np.float32,
)
"""How many accounts an event's value has, how many values its account has, and over how long."""


class Links:
    def __init__(self, settings: Settings, table: PlayerTable) -> None:
        self._table, self.fields = table, link_fields(settings.events)
        most = settings.players.max_players
        self._values = {field: KeyedTable(NODE, max(most, 1000)) for field in self.fields}
        self._edges = {field: KeyedTable(_EDGE, max(2 * most, 1000)) for field in self.fields}
        self._norms = {field: np.zeros(1, _NORMS) for field in self.fields}
        self._news: dict[str, list[Rows]] | None = None
        for field in self.fields:
            table.add_column(f"links:{field}", NODE)

    def columns(self, batch: EventBatch) -> tuple[Texts, ...]:
        return (*batch.links, batch.counterparty)[: len(self.fields)]

    def score(
        self, batch: EventBatch, events: Rows, rows: Ints, signals: Floats, learn: bool
    ) -> Rows:
        """Give each event's `DEGREES` in each field."""
        degrees = np.zeros((len(self.fields), len(rows)), DEGREES)
        news = np.empty(len(rows), NEW_EDGE)
        room = len(rows) if learn else 0
        for place, texts in enumerate(self.columns(batch)):
            if not texts.buffer or not np.count_nonzero(texts.keys):
                continue
            field, pairs = self.fields[place], (batch.player.keys, rows, texts.keys)
            graph = (
                self._edges[field].with_room_for(room),
                self._values[field].with_room_for(room),
                self._table[f"links:{field}"],
                self._norms[field],
            )
            added = _score(events, pairs, graph, learn, place, signals, degrees, news)
            if added and learn and self._news is not None:
                self._news.setdefault(field, []).append(news[:added].copy())
        return degrees.T

    def news(self) -> dict[str, Rows]:
        """By field, each `NEW_EDGE` since the last call. None is kept before the first call."""
        news, self._news = self._news or {}, {}
        return {field: np.concatenate(parts) for field, parts in news.items()}

    def hear(self, field: str, news: Rows) -> None:
        """Take in another worker's edges. Hearing one again changes nothing."""
        for start in range(0, len(news) * (field in self.fields), LARGEST_BLOCK):
            part = news[start : start + LARGEST_BLOCK]
            edges = self._edges[field].look_up(part["edge"].copy())
            _hear(part["time"].copy(), edges, self._values[field].look_up(part["value"].copy()))

    def end_block(self) -> None:
        for table in (*self._values.values(), *self._edges.values()):
            table.end_block()

    def forget(self, players: Keys) -> None:
        for field in self.fields:
            edges, values = self._edges[field], self._values[field]
            edges.keep(~belong_to(edges.keys, players))
            values.keep(~among(values.keys, players))

    def model(self) -> State:
        return {field: norms.copy() for field, norms in self._norms.items()}

    def merge(self, model: State, share: float) -> None:
        for field, ours in self._norms.items():
            theirs = model[field]
            ours["median"] = (1 - share) * ours["median"] + share * theirs["median"]
            ours["origin"] = min(filter(None, [*ours["origin"], *theirs["origin"]]), default=0)

    def state(self) -> State:
        return {
            field: {"values": self._values[field].state(), "edges": self._edges[field].state()}
            for field in self.fields
        }

    def absorb(self, state: State, players: Keys) -> None:
        """Every worker needs the whole graph. For these players' edges, `state` is the newer."""
        for field in state.keys() & set(self.fields):
            values, edges = state[field]["values"], state[field]["edges"]
            self._values[field].absorb(values, self._values[field].lacks(values["keys"]))
            theirs = self._edges[field].lacks(edges["keys"])
            if not theirs.all():
                theirs |= belong_to(edges["keys"], players)
            self._edges[field].absorb(edges, theirs)


@compiled
def _score(
    events: Rows,
    pairs: tuple[Keys, Ints, Keys],
    graph: tuple[Table, Table, Rows, Rows],
    learn: bool,
    field: int,
    signals: Floats,
    degrees: Rows,
    news: Rows,
) -> int:
    """Score one field's values. Put the new edges in `news`, and give their number.

    `pairs` has each event's player, that player's row, and the value. `graph` has the field's
    edges, values, accounts and norms.
    """
    (players, rows, keys), (edge_table, value_table, nodes, norms) = pairs, graph
    places, edge_keys, value_keys, node_rows = _with_values(players, rows, keys)
    edges, edge_rows = look_up(edge_table, edge_keys, learn)
    values, value_rows = look_up(value_table, value_keys, learn)
    accounts, account_rows = Lookup(nodes, node_rows) if learn else copies(nodes, node_rows)
    added, norm, column = 0, norms[0], FIRST_LINK + 2 * field
    for j, i in enumerate(places):
        soon = min(j + AHEAD, len(places) - 1)
        prefetch(edges, edge_rows[soon])
        prefetch(values, value_rows[soon])
        prefetch(accounts, account_rows[soon])
        edge, value, account = edges[edge_rows[j]], values[value_rows[j]], accounts[account_rows[j]]
        time, found = events[i].time, degrees[field, i]
        if not edge.of_account:
            edge.of_account = True
            _join(account, time)
            news[added].edge, news[added].value, news[added].time = edge_keys[j], keys[i], time
            added += 1
        if not edge.of_value:
            edge.of_value = True
            _join(value, time)
        norm.origin = norm.origin or (time if learn else 0.0)
        for side in range(2):
            node = account if side else value
            recent = node.recent and node.recent * exp(-abs(time - node.last) / LINK_MEMORY)
            median, watched = norm.median[side], abs(time - (norm.origin or time))
            signals[i, column + side] = _surprise(node, time, recent, median, watched)
            if learn and events[i].may_learn:
                norm.median[side] = max(median + np.sign(recent - median) * (1 + median) / 200, 0)
        found.accounts, found.accounts_seconds = value.degree, max(time, value.last) - value.first
        found.values, found.values_seconds = account.degree, max(time, account.last) - account.first
    return added


@compiled
def _with_values(players: Keys, rows: Ints, values: Keys) -> tuple[Ints, Keys, Keys, Ints]:
    """Of the events that have a value: their places, edges, values and players' rows."""
    places, accounts = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    edges, present = np.empty(len(rows), np.uint64), np.empty(len(rows), np.uint64)
    count = 0
    for i, value in enumerate(values):
        places[count], accounts[count] = i, rows[i]
        edges[count], present[count] = owned(players[i], value), value
        count += value != 0
    return places[:count], edges[:count], present[:count], accounts[:count]


@compiled
def _hear(times: Floats, edges: Lookup, values: Lookup) -> None:
    for i, time in enumerate(times):
        edge = edges.records[edges.rows[i]]
        if not edge.of_value:
            edge.of_value = True
            _join(values.records[values.rows[i]], time)


@compiled
def _join(node: Record, time: float) -> None:
    """Give the node another edge. Its first does not count as a recent one."""
    if node.degree:
        node.recent = node.recent * exp(-abs(time - node.last) / LINK_MEMORY) + 1
    node.first = min(node.first, time) if node.degree else time
    is_late = node.degree and 0 < node.last - time < LINK_MEMORY
    node.degree, node.last = node.degree + 1, node.last if is_late else time


@compiled
def _surprise(node: Record, time: float, recent: float, median: float, watched: float) -> float:
    """Only gains beyond the field's median count, since every shop's terminal has new customers."""
    if recent <= median:
        return 0.0
    age = abs(time - node.first)
    # Had its edges come evenly over all the time that it could have been seen, so many would be
    # recent. The surge is the log-likelihood ratio of a Poisson count against that.
    spans = max(min(watched, LINK_HISTORY), age, 1.0) / LINK_MEMORY
    expected = median + (node.degree - 1) * -expm1(-spans) / spans
    surge = recent * log(recent / expected) - recent + expected if recent > expected else 0.0
    young = log((1 + recent) / (1 + median)) * exp(-age / LINK_MEMORY)
    return 8 * log1p(surge / 4) + 3.3 * young
