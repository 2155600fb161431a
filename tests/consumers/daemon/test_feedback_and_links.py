import json

from support.batches import START
from support.workers import transactions


def purchase(player, second, **fields):
    event = {"player_id": player, "timestamp": START + 9 * 86_400 + second, "amount": 4.99}
    event |= {"type": "purchase", "currency": "USD"} | fields
    return player.encode(), json.dumps(event).encode()


def history():
    """Honest purchases, each player with a card of their own."""
    events = (json.loads(value) for _, value in transactions(3000, players=600, abuse=0))
    with_cards = (each | {"card_id": f"card of {each['player_id']}"} for each in events)
    return [(each["player_id"].encode(), json.dumps(each).encode()) for each in with_cards]


def test_a_verdict_on_the_topic_acts_on_later_events_and_survives_a_restart(broker, group):
    broker.create(partitions=1)
    broker.produce(history())
    worker = group.run_to_the_end()
    verdict = {"player_id": "thief", "verdict": "abuse", "time": START + 8 * 86_400}
    labels = [b"torn {", json.dumps(verdict | {"links": {"card_id": "stolen"}}).encode()]
    topic = broker.settings["kafka__feedback_topic"]
    broker.produce([(b"thief", each) for each in labels], topic=topic)
    worker.until(lambda: worker.logged("passed over a record on the feedback topic"))
    worker.stop()

    broker.produce([purchase("accomplice", 0, card_id="stolen")])
    group.run_to_the_end().stop()
    [alert] = (each for each in group.alerts() if each["player_id"] == "accomplice")
    assert alert["summary"] == 'The card_id "stolen" was part of 1 event marked as abuse'


def test_two_workers_share_a_rings_accounts_and_their_suspects(broker, group):
    broker.create(partitions=2)
    first, _ = group.start_two()
    broker.produce(history())
    first.until(broker.caught_up)
    accounts = iter(range(1000))

    def counts_them_all():
        number = next(accounts)
        broker.produce([purchase(f"ring {number}", number, card_id="stolen")])
        first.until(broker.caught_up)
        reasons = (reason for alert in group.alerts() for reason in alert["reasons"])
        counts = [it["actual"] for it in reasons if it["feature"] == "accounts_per_card_id"]
        return number >= 11 and number + 1 in counts

    first.until(counts_them_all)

    def knows_the_seller():
        """Some buyers are on the other worker's partition, since each has a new name."""
        number = next(accounts)
        broker.produce([purchase("seller", number, amount=1e6 + each) for each in range(8)])
        first.until(broker.caught_up)
        broker.produce([purchase(f"buyer {number}", number, counterparty_id="seller")])
        first.until(broker.caught_up)
        alerts = group.alerts()
        named = (it for it in alerts if "partner" in {each["feature"] for each in it["reasons"]})
        return {each["partition"] for each in named} == {0, 1}

    first.until(knows_the_seller)
