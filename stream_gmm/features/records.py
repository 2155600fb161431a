"""What is remembered of each flow, item, habit and player, and what the kernels say of an event.

A flow is the events of one type, sign and kind of money. A habit is one player's part of a flow.
"""

import numpy as np

from ..mixture.univariate import UNIVARIATE
from .parameters import RUNS
from .table import record

BASELINE = record(
    weight=np.float32,
    centre=np.float32,  # of the logarithms
    deviation=np.float32,  # their mean distance from the centre
    example=np.float32,  # one that really occurred, near the centre
)

FLOW = record(
    amounts=UNIVARIATE,  # over the log amount
    habits=UNIVARIATE,  # over its distance from the player's baseline
    prices=UNIVARIATE,  # over the log price's distance from the item's baseline
    baseline=BASELINE,
    weight=np.float64,  # behind the next four, which are means over events
    continuing=(np.float64, len(RUNS)),  # whether the event continues a run
    turnarounds=np.float64,
    outs=np.float64,
    regularity=np.float64,
    seconds_awake=np.float64,
    awake_weight=np.float64,
    time=np.float64,
    events=np.int64,
    money=np.uint64,
    negative=np.bool_,
)

ITEM = record(
    baseline=BASELINE,
    outliers=np.float32,  # recent ones, each by another player than the one before
    last_player=np.uint16,
    since=np.float64,  # when they began to be gross
    events=np.float32,  # recent ones, and how many of them repeated their player's last item
    repeats=np.float32,
    last_event=np.int64,  # its place among the flow's events
    usual_gap=np.float32,  # from one to the next, in the flow's events
    repriced=np.float32,  # evidence, in buyers, that a gross shift is the shop's new price
    is_cheap=np.bool_,  # the last outlier
)

HABIT = record(
    time=np.float64,
    baseline=BASELINE,
    record=np.float32,  # the highest log amount that was believed
    premium=np.float32,  # how far the player's log prices are above the items' own
    residuals=np.float32,  # the session's distances from the baseline, fading
    session_amount=np.float32,
    run_seconds=(np.float32, len(RUNS)),
    usual_runs=(np.float32, len(RUNS)),  # how many events follow the first
    turnarounds=np.float32,
    gap=np.float32,
    regularity=np.float32,
    run_events=(np.uint16, len(RUNS)),
    regular_gaps=np.uint16,
    item=np.uint16,  # the last one
    repeats=np.uint16,
    runs=(np.uint8, len(RUNS)),
)

PLAYER = record(
    time=np.float64,
    awake_until=np.float64,
    inflow_time=np.float64,
    inflow_seconds=np.float32,
    inflow=np.float32,
    inflow_money=np.uint32,
    outs=np.float32,
    seconds_awake=np.float32,
    penalty=np.float32,  # for repeated extreme events; it fades with each other event
    suspicion=np.float32,
)

FACTS = record(
    usual_amount=np.float32,  # these four are logarithms
    usual_price=np.float32,
    amount_below=np.float32,
    amount_above=np.float32,
    session_amount=np.float32,
    session_events=np.float32,
    session_seconds=np.float32,
    run_events=np.float32,
    run_seconds=np.float32,
    usual_run=np.float32,
    repeats=np.float32,
    inflow=np.float32,
    inflow_seconds=np.float32,
    outs=np.float32,
    regular_gaps=np.float32,
    gap=np.float32,
    seconds_awake=np.float32,
    flow_events=np.float32,
    suspicion=np.float32,
    personal=np.bool_,  # whether the usual amount is the player's own
)
"""What the reasons of an alert quote. Money is on the scale of `EVENT`."""
