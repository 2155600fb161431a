"""Rings, bots and exploits in simulated games: what is found, how soon, and as how many incidents.

python -m benchmarks.incidents [--seeds FROM TO]
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stream_gmm import Engine, Settings
from stream_gmm.events.batch import EventBatch
from stream_gmm.events.durations import DAY, MINUTE
from stream_gmm.incidents.combining import Latest
from stream_gmm.simulation import GROUPS, KINDS, PAYMENT_KINDS, Economy, Ledger, Profile
from stream_gmm.simulation.labels import EXPLOIT_KINDS

from .measure import table

EVENTS_A_DAY = (6000, 15_000, 40_000)
OTHER_KINDS = [kind for kind in KINDS[1:] if kind not in EXPLOIT_KINDS]


@dataclass
class Month:
    ledger: Ledger
    flagged: np.ndarray
    incident_of: np.ndarray
    """For each flagged event, the id of the incident that it ended in."""
    incidents: list
    in_time: dict
    """For each exploit, whether an economy incident had named its item by its deadline."""

    def accounts(self, kind):
        """Each account of each episode of this kind, with its time and whether it was flagged."""
        ledger, found = self.ledger, {}
        for i in np.flatnonzero(ledger.kind == KINDS.index(kind)):
            account = ledger.episode[i], ledger.player[i]
            time, flagged = found.get(account, (ledger.time[i], False))
            found[account] = time, flagged or self.flagged[i]
        return found

    def pages(self, episode):
        """Whether any of its alerts ended in a major incident of a ring or the economy."""
        ids = set(self.incident_of[episode & self.flagged])
        return any(
            it.major and it.kind != "player" and it.incident_id in ids for it in self.incidents
        )

    def episodes(self, kinds):
        chosen = np.isin(self.ledger.kind, [KINDS.index(kind) for kind in kinds])
        return [self.ledger.episode == each for each in np.unique(self.ledger.episode[chosen])]


def game(seed):
    profile = Profile.draw(seed, gameplay=True)
    a_player = 1.3 * profile.gameplay.sessions_a_day * profile.gameplay.actions_a_session + 0.5
    players = round(EVENTS_A_DAY[seed % len(EVENTS_A_DAY)] / a_player)
    return Economy(seed=seed, players=players, profile=profile, campaigns=2)


def played(economy):
    """Every other game is read without its quantities, as the default settings read it."""
    quantities = economy.seed % 2 == 0
    deliveries = list(economy.deliveries())
    ledger = Ledger.join([each.ledger for each in deliveries])
    events = EventBatch.join([each.decoded(quantities).events for each in deliveries])
    arrival = np.concatenate([each.arrival for each in deliveries])
    engine = Engine(Settings(events={"quantity": quantities and "quantity"}))
    deadlines = defaultdict(list)
    for episode, row in exploit_deadlines(ledger, arrival):
        deadlines[row].append(episode)

    flagged, ids, incidents, in_time, latest = [], [], [], {}, Latest()
    for start, stop in pairwise(sorted({*range(0, len(events), 8192), *deadlines, len(events)})):
        for verdicts in engine.process(events.take(slice(start, stop))):
            flagged.append(verdicts.flagged)
            ids += [f"{each:016x}" for each in verdicts.incidents]
        incidents += latest.add(engine.incidents.changes(everything=stop == len(events)))
        for episode in deadlines.get(stop, ()):
            first = np.argmax(ledger.episode == episode)
            item, began = deliveries[0].names.items[ledger.item[first]], ledger.time[first]
            in_time[episode] = any(
                it.movement and it.movement.item == item and it.movement.end.timestamp() >= began
                for it in engine.incidents.open()
            )
    incidents += latest.rest()
    ended_in = {merged: each.incident_id for each in incidents for merged in each.merged}
    flagged, incident_of = np.concatenate(flagged), np.full(len(events), "", object)
    incident_of[flagged] = [ended_in.get(each, each) for each in ids]
    return Month(ledger, flagged, incident_of, incidents, in_time)


def exploit_deadlines(ledger, arrival):
    """The row after each exploit's 100th event or its first 15 minutes, whichever is later."""
    exploits = np.isin(ledger.kind, [KINDS.index(kind) for kind in EXPLOIT_KINDS])
    for episode in np.unique(ledger.episode[exploits]):
        rows = np.flatnonzero(ledger.episode == episode)
        if arrival[rows[0]] < arrival[-1] - DAY / 2:
            late = arrival.searchsorted(arrival[rows[0]] + 15 * MINUTE)
            yield episode, max(rows[:100][-1] + 1, late)


def share(outcomes):
    outcomes = list(outcomes)
    return f"{np.mean(outcomes):.0%} of {len(outcomes):,}" if outcomes else ""


def by_kind(months):
    for kind in KINDS[1:]:
        accounts = (found for month in months for _, found in month.accounts(kind).values())
        counts = [
            len(set(month.incident_of[episode & month.flagged]))
            for month in months
            for episode in month.episodes([kind])
        ]
        timely = (
            found
            for month in months
            for episode, found in month.in_time.items()
            if episode >> 32 == KINDS.index(kind)
        )
        paged = (month.pages(each) for month in months for each in month.episodes([kind]))
        whole = kind not in (*PAYMENT_KINDS, "mule", "gold_buyer")
        spread = f"{np.median(counts):.0f}, {max(counts)}" if whole and counts else ""
        yield [kind, share(accounts), spread, share(paged) * whole, share(timely)]
    yield [
        "all exploits",
        "",
        "",
        "",
        share(it for month in months for it in month.in_time.values()),
    ]


def honest_rates(months):
    for name in ("all", *GROUPS):
        rates = []
        for month in months:
            chosen = month.ledger.kind == 0
            if name != "all":
                chosen &= month.ledger.group == GROUPS.index(name)
            rates += [month.flagged[chosen].mean()] if chosen.any() else []
        yield [name, f"{np.mean(rates):.2%}", f"{max(rates):.2%}"]


def clean_figures(economies, months):
    figures = defaultdict(list)
    for economy, month in zip(economies, months, strict=True):
        profile, first = economy.profile, month.ledger.time.min() // DAY
        day = month.ledger.time // DAY - first
        opened = Counter(
            it.start.timestamp() // DAY - first for it in month.incidents if it.kind == "economy"
        )
        figures["economy incidents in a month"].append(opened.total())
        figures["major ones"].append(sum(it.major for it in month.incidents if it.movement))
        figures["major rings"].append(sum(it.major for it in month.incidents if it.kind == "ring"))
        occasions = {"sale": profile.sale_day, "launch": profile.gameplay.launch_day}
        for name, start in occasions.items():
            if abs(occasions["sale"] - occasions["launch"]) >= 3:
                figures[f"economy incidents in a {name}"].append(
                    sum(opened[start + i] for i in range(3))
                )
            during = (start <= day) & (day < start + 3)
            figures[f"events flagged in a {name}, per 1,000"].append(
                1000 * month.flagged[during].mean()
            )
    return [[name, f"{np.mean(each):.1f}", f"{max(each):.2g}"] for name, each in figures.items()]


def deep_sales(economies):
    for discount in (0.85, 0.95):
        paged = []
        for economy in economies:
            gameplay = replace(economy.profile.gameplay, sale_discount=discount)
            profile = replace(economy.profile, gameplay=gameplay)
            month = played(replace(economy, profile=profile, abuse=0))
            paged.append(any(it.major for it in month.incidents if it.movement))
        yield [f"{discount:.0%}", share(paged)]


def blindness(with_exploits, without):
    """Of the accounts that are found when there is no exploit, those that still are with them."""
    kept = defaultdict(list)
    for month, plain in zip(with_exploits, without, strict=True):
        spans = [month.ledger.time[each] for each in month.episodes(EXPLOIT_KINDS)]
        spans = [(times.min(), times.max()) for times in spans]
        for kind in OTHER_KINDS:
            still = month.accounts(kind)
            for account, (time, found) in plain.accounts(kind).items():
                during = any(start <= time <= end for start, end in spans)
                after = any(end < time <= end + 8 * DAY for _, end in spans)
                if found and account in still and (during or after):
                    when = "during an exploit" if during else "in the 8 days after one"
                    kept[when].append(still[account][1])
    return [[when, share(found)] for when, found in kept.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs=2, type=int, default=[1000, 1012], metavar=("FROM", "TO"))
    economies = list(map(game, range(*parser.parse_args().seeds)))
    months = list(map(played, economies))
    header = ["Abuse", "Accounts flagged", "Incidents an episode: median, most", "Paged"]
    table([*header, "Opened in time"], list(by_kind(months)))
    table(["Honest events flagged", "Mean", "Worst game"], list(honest_rates(months)))
    without = (played(replace(each, kinds=OTHER_KINDS)) for each in economies)
    table(["Other abuse", "Still found"], blindness(months, without))
    clean = (played(replace(each, abuse=0)) for each in economies)
    table(["With no abuse", "Mean", "Worst game"], clean_figures(economies, clean))
    smallest = [each for each in economies if each.seed % len(EVENTS_A_DAY) == 0]
    table(["Discount", "Sales that paged"], list(deep_sales(smallest)))


if __name__ == "__main__":
    main()
