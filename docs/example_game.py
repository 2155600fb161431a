"""Writes the made-up data of docs/tutorial.md into the current folder.

`ledger.csv` is three weeks of a small game, with an exploit and a ring of accounts in it.
`today.jsonl` is the next day, on which an account is stolen.
"""

import csv
import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

FIELDS = "logged_at", "character_id", "reason", "item", "delta", "wallet", "trade_with", "device"
PACKS = {"Starter Pack": 1.99, "Pouch of Gems": 4.99, "Chest of Gems": 19.99}
WARES = {"Health Potion": 25, "Arrows": 40, "Shield": 120}
QUESTS = "Wolf Hunt", "Mine Escort", "Lost Ring"
PLAYERS = range(100_200, 100_600)
START = datetime(2026, 9, 1)
DAYS = 21

Row = tuple[datetime, int, str, str, float, str, int | None, str]
random = Random(1)


def session(player: int, time: datetime) -> Iterator[Row]:
    def row(reason: str, item: str, delta: float, wallet: str, other: int | None = None) -> Row:
        nonlocal time
        time += timedelta(seconds=random.randint(60, 900))
        return time, player, reason, item, delta, wallet, other, f"phone-{player}"

    for quest in random.sample(QUESTS, random.randint(1, 3)):
        yield row("quest_reward", quest, random.randint(150, 250), "GOLD")
    ware = random.choice(list(WARES))
    yield row("vendor", ware, -WARES[ware], "GOLD")
    if random.random() < 0.1:
        yield row("trade", "", -random.randint(50, 500), "GOLD", random.choice(PLAYERS))
    if player % 2 and random.random() < 0.25:
        pack = list(PACKS)[player % 3]
        yield row("store_purchase", pack, PACKS[pack], "EUR")


def honest_play() -> Iterator[Row]:
    for day in range(DAYS + 1):
        for player in random.sample(PLAYERS, 200):
            yield from session(player, START + timedelta(days=day, hours=random.uniform(8, 22)))


def abuse() -> Iterator[Row]:
    for number, player in enumerate(random.sample(PLAYERS, 30)):
        time = START + timedelta(days=15, hours=17, minutes=2 * number)
        yield time, player, "quest_reward", "Lost Ring", 20_000, "GOLD", None, f"phone-{player}"
    for number in range(15):
        time = START + timedelta(days=17, hours=9, minutes=15 * number)
        yield time, 200_000 + number, "trade", "", -400, "GOLD", 100_400, "emulator-7"
    for number in range(6):
        time = START + timedelta(days=DAYS, hours=21, seconds=40 * number)
        yield time, 100_233, "store_purchase", "Dragon Hoard", 99.99, "EUR", None, "laptop-x"


rows = sorted([*honest_play(), *abuse()], key=lambda row: row[0])
with Path("ledger.csv").open("w", newline="") as ledger, Path("today.jsonl").open("w") as today:
    writer = csv.writer(ledger)
    writer.writerow(FIELDS)
    for time, *rest in rows:
        values = [f"{time:%Y-%m-%d %H:%M:%S}", *rest]
        if time < START + timedelta(days=DAYS):
            writer.writerow(values)
        else:
            print(json.dumps(dict(zip(FIELDS, values, strict=True))), file=today)
